// The `paths` in the front matter of a file in `.claude/rules/`, which say when the rule applies.
import { resolve } from 'node:path';
import { compilePathRule, type PathResolver } from '../../permissions/path-rules.js';
import { isWithin } from '../../platform/files/path-ancestry.js';
import { parseYaml } from '../../platform/yaml.js';

/** The key with its value, up to the next key. The other keys are not parsed, so a mistake in them does no harm. */
const PATHS_ENTRY = /^paths[ \t]*:.*(?:\n(?![\w-]+[ \t]*:).*)*/m;
/** YAML takes `*.ts` for an alias, `{a,b}/*` for a map and `!a` for a tag, but people leave globs unquoted. */
const UNQUOTED_GLOB = /^(paths[ \t]*:[ \t]+|[ \t]*-[ \t]+)([*{!].*?)(?: #.*)?$/gm;
/** One pattern of a text with commas. A comma between braces belongs to the pattern. */
const ONE_PATTERN = /(?:\{[^{}]*\}|[^,])+/g;

const MATCH_ALL = ['**', '**/*'];

/** Gives the patterns of a rule, or nothing for a rule that always applies. Throws if they cannot be read. */
export async function readPatterns(frontMatter: string): Promise<string[] | undefined> {
  const entry = frontMatter.match(PATHS_ENTRY)?.[0];
  if (!entry) return undefined;

  const quoted = entry.replace(UNQUOTED_GLOB, (_line, start, glob) => start + JSON.stringify(glob.trim()));
  const document = await parseYaml(quoted, { prettyErrors: false }, (fault) => new Error(fault));
  const values: unknown[] = [document.toJS().paths ?? []].flat();
  if (!values.every((value) => typeof value === 'string')) throw new Error('expected a glob or a list of globs');

  const parts = values.flatMap((value) => value.match(ONE_PATTERN) ?? []);
  const patterns = parts.map((part) => part.trim()).filter((pattern) => pattern !== '');
  return patterns.every((pattern) => MATCH_ALL.includes(pattern)) ? undefined : patterns;
}

/** Makes the test of whether an absolute path matches. As in `.gitignore`, the last pattern that matches decides. */
export async function compilePatterns(
  patterns: string[],
  folder: string,
  platform: string,
): Promise<(path: string) => boolean> {
  const resolver: PathResolver = {
    cwd: folder,
    platform,
    resolve: (path) => resolve(folder, path),
    realpath: async (path) => path,
  };
  const rules = await Promise.all(
    patterns.map(async (pattern) => {
      const glob = pattern.replace(/^!/, '').replace(/^\//, './');
      const { covers } = await compilePathRule(resolver, glob);
      return { covers, includes: !pattern.startsWith('!') };
    }),
  );
  return (path) => isWithin(path, folder) && (rules.findLast(({ covers }) => covers(path))?.includes ?? false);
}
