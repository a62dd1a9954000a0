import { existsSync, truncateSync, writeFileSync } from 'node:fs';
import { Mutex } from 'async-mutex';
import type { Document } from 'yaml';
import { type Environment, resolveHome } from '../platform/files/home.js';
import { replaceFile } from '../platform/files/replace-file.js';
import { readOptionalTextFile } from '../platform/files/text-file.js';
import { parseLocated, readYaml } from '../platform/files/yaml-file.js';
import type { RuntimeSources } from './layers/load-layers.js';
import { configPath, configSchema } from './layers/schema.js';

type Yaml = typeof import('yaml');

/** Agents work side by side. Two that saved a rule at once would each write the file without the other's rule. */
const saving = new Mutex();

/** A change to one key of `config.yaml`. An empty value removes the key. */
export interface ConfigEdit {
  path: string[];
  value: string;
}

/** Changes `config.yaml` through its YAML tree, so that the user's comments stay. The line endings stay too. */
export async function editConfig(env: Environment, edits: ConfigEdit[]): Promise<void> {
  if (edits.length === 0) return;

  const file = configPath(resolveHome(env));
  const text = await editedText(file, (document, yaml) => {
    for (const edit of edits) applyEdit(document, edit, yaml);
  });
  replaceFile(file, text);
}

/** Gives the function that saves an allow rule, unless a program's own config has taken the place of the user's. */
export function ruleSaver({ env, config }: RuntimeSources): ((rule: string) => Promise<void>) | undefined {
  if (config) return undefined;
  return (rule) => saving.runExclusive(() => saveAllowRule(env, rule));
}

/**
 * Adds a rule to `permissions.allow` in `config.yaml`. The file is written in place: a sandbox hides this very file,
 * and would have to start anew to hide another, which ends its jobs.
 */
async function saveAllowRule(env: Environment, rule: string): Promise<void> {
  const file = configPath(resolveHome(env));
  const text = await editedText(file, (document, yaml) => addToList(document, ['permissions', 'allow'], rule, yaml));

  createConfig(env);
  // The old text is not emptied first, so that no reader finds the file without its rules.
  writeFileSync(file, text, { flag: 'r+' });
  truncateSync(file, Buffer.byteLength(text));
}

/** Makes an empty `config.yaml`, unless there is one. */
export function createConfig(env: Environment): void {
  const file = configPath(resolveHome(env));
  if (!existsSync(file)) replaceFile(file, '');
}

/** Gives the text of a config file after a change. It fails if the result would be no valid config. */
async function editedText(file: string, change: (document: Document, yaml: Yaml) => void): Promise<string> {
  // This refuses a file that is not valid YAML, and names the line.
  await readYaml(file);

  const yaml = await import('yaml');
  const text = readOptionalTextFile(file) ?? '';
  const document: Document = yaml.parseDocument(withLineFeeds(text), { merge: true });
  change(document, yaml);

  // A key with nothing after it counts as left out.
  const config: unknown = document.toJS({ reviver: (_key, value) => value ?? undefined }) ?? {};
  parseLocated(configSchema, { value: config, at: () => file });

  // The tree does not record line endings, and the library writes only line feeds.
  const lineEnding = text.includes('\r\n') ? '\r\n' : '\n';
  return document.toString({ lineWidth: 0 }).replaceAll('\n', lineEnding);
}

const withLineFeeds = (text: string) => text.replaceAll('\r\n', '\n').replaceAll('\r', '\n');

function applyEdit(document: Document, { path, value }: ConfigEdit, yaml: Yaml): void {
  if (!value) {
    if (document.hasIn(path)) document.deleteIn(path);
    return;
  }

  createParents(document, path, yaml);
  document.setIn(path, value);
}

function addToList(document: Document, path: string[], item: string, yaml: Yaml): void {
  createParents(document, path, yaml);
  const node = document.getIn(path, true);
  if (yaml.isSeq(node)) {
    if (!node.toJSON().includes(item)) node.add(document.createNode(item));
    return;
  }

  // One item may stand in place of a list, and an alias may stand for either.
  const earlier: unknown = yaml.isNode(node) ? node.toJS(document) : undefined;
  const list = document.createNode([...new Set([earlier ?? [], item].flat())]);
  if (yaml.isNode(node)) list.commentBefore = [node.commentBefore, node.comment].filter(Boolean).join('\n');
  document.setIn(path, list);
}

/** A key with nothing after it is not a map yet, and `setIn` would refuse to go through it. */
function createParents(document: Document, path: string[], { isMap, isAlias, isScalar }: Yaml): void {
  for (let depth = 0; depth < path.length; depth++) {
    const parentPath = path.slice(0, depth);
    const node = document.getIn(parentPath, true);
    if (isMap(node)) continue;

    const map = document.createNode(isAlias(node) ? node.toJS(document) : {});
    if (isScalar(node)) map.commentBefore = node.comment;
    document.setIn(parentPath, map);
  }
}
