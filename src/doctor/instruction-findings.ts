import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { mergedConfig, type Row } from '../config/layers/merge.js';
import { asObject } from '../events/fields.js';
import type { Finding } from '../other-setups/finding.js';
import { claudeHome, codexHome } from '../other-setups/locations.js';
import { guardedWorld } from '../permissions/guarded-world.js';
import { resolveHome } from '../platform/files/home.js';
import { pathsFromRoot } from '../platform/files/path-ancestry.js';
import { projectFolders } from '../platform/files/project-folders.js';
import { FOLDER_FILES, folderOf } from '../plugins/instructions/folders.js';
import { AGENTS_MD, type InstructionFile, OVERRIDE_MD, readAll } from '../plugins/instructions/read-file.js';
import { InstructionSearch } from '../plugins/instructions/search.js';
import type { Site } from '../plugins/instructions/site.js';
import { findRoot } from '../plugins/shared/setup-folders.js';
import { type SetupSearch, toAccess } from './setup-search.js';

const FRONT_MATTER_KEY = /^[\w-]+(?=[ \t]*:)/gm;

/** Says which files of instructions the first request would show, and why it would leave out the others. */
export async function instructionFindings(setup: SetupSearch): Promise<Finding[]> {
  const row = setup.config.rows.find(({ id, disabledAt, code }) => id === 'agents-md' && !disabledAt && !code);
  const site = await openSite(setup, row);
  const search = new InstructionSearch(site);
  const used = [...(await search.start([])), ...search.waitingRules];
  if (!row) return used.map(({ path }) => unusedFinding(path, 'the plugin agents-md is not in use'));

  const isUnused = (path: string) => !used.some((file) => file.path === path) && existsSync(path);
  const passedOver = await Promise.all(
    usualPaths(site)
      .filter(isUnused)
      .map((path) => passedOverFinding(site, path, used)),
  );
  const above = pathsAboveRoot(site).filter(isUnused);
  return [
    ...used.map(usedFinding),
    ...passedOver,
    ...above.map((path) => unusedFinding(path, `they are above ${site.root}`)),
  ];
}

async function openSite(setup: SetupSearch, row: Row | undefined): Promise<Site> {
  const { env, world, config } = setup;
  const access = toAccess(setup);
  const home = resolveHome(env);
  const { userFile = join(home, AGENTS_MD) } = asObject(row && mergedConfig(row));
  const { deny, ask } = config.defaults.permissions ?? {};
  return {
    ...access,
    userFile: String(userFile),
    world: guardedWorld(world, { sandbox: 'off', deny }),
    rights: { deny, ask },
    root: await findRoot(world, access),
  };
}

function usedFinding(file: InstructionFile): Finding {
  const { path, text, isCut, warnings, imports, ruleFolder, frontMatter = '' } = file;
  const keys = (frontMatter.match(FRONT_MATTER_KEY) ?? []).filter((key) => !(ruleFolder && key === 'paths'));
  // An `@word` that names no file is most often a mention, and not a mistake.
  const missing = imports.filter((imported) => imported.path.endsWith('.md') && !existsSync(imported.path));
  return {
    file: path,
    taken: text === '' ? [] : [describeUse(file)],
    unused: [
      ...(keys.length > 0 ? [`${keys.join(', ')} in the front matter`] : []),
      ...missing.map((imported) => `the import of ${imported.path}: there is no such file`),
    ],
    notUnderstood: [...(isCut ? ['all after the first 64 KiB: the file is too long'] : []), ...warnings],
  };
}

function describeUse({ scope, importedFrom }: InstructionFile): string {
  if (scope) return `instructions for ${scope.patterns.join(', ')}`;
  return importedFrom ? `instructions, imported through ${importedFrom}` : 'instructions';
}

function userPaths({ env }: Site): string[] {
  return [join(claudeHome(env), 'CLAUDE.md'), join(codexHome(env), OVERRIDE_MD), join(codexHome(env), AGENTS_MD)];
}

function usualPaths(site: Site): string[] {
  const inProject = projectFolders(site.world.cwd).flatMap((folder) => FOLDER_FILES.map((name) => join(folder, name)));
  return [...new Set([...userPaths(site), ...inProject])];
}

/** Claude Code goes on upwards past the repository's root. */
function pathsAboveRoot(site: Site): string[] {
  const folders = pathsFromRoot(site.root).slice(0, -1);
  return folders.flatMap((folder) => [join(folder, 'CLAUDE.md'), join(folder, 'CLAUDE.local.md')]);
}

async function passedOverFinding(site: Site, path: string, used: InstructionFile[]): Promise<Finding> {
  const isUsers = userPaths(site).includes(path);
  const [file] = await readAll(site, [{ path, owner: isUsers ? 'user' : 'project' }]);
  if (!file) return unusedFinding(path, 'the file is empty, or a rule denies it');

  const same = used.find((other) => [other.path, other.realPath].includes(file.realPath));
  if (same) return unusedFinding(path, `they are those of ${same.path}`);

  const isSibling = (other: InstructionFile) =>
    isUsers ? other.owner === 'user' : folderOf(other.path) === folderOf(path);
  const siblings = used.filter((other) => isSibling(other) && !other.importedFrom && !other.ruleFolder);
  const winner = isUsers ? siblings.at(-1) : siblings[0];
  return unusedFinding(path, `${winner?.path ?? 'another file'} takes their place`);
}

function unusedFinding(file: string, reason: string): Finding {
  return { file, taken: [], unused: [`instructions: ${reason}`] };
}
