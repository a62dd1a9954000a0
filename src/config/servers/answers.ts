import { join } from 'node:path';
import { isObject, parseObject } from '../../events/json.js';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import { replaceFile } from '../../platform/files/replace-file.js';
import { readOptionalTextFile } from '../../platform/files/text-file.js';
import { sha256 } from '../../platform/hash.js';
import type { ListedServer, ServerList } from './server-list.js';

/** What the user has said to a server of another program. */
export type Answer = 'approved' | 'declined';

/** The file of the user's answers. It has only a fingerprint of each entry, because an entry may hold a key. */
export const answersPath = (env: Environment): string => join(resolveHome(env), 'mcp-answers.json');

/** Returns a text that changes whenever a server would run something else, or send something elsewhere. */
export function fingerprintOf({ project }: ServerList, { name, identity }: ListedServer): string {
  return sha256(JSON.stringify({ name, project, identity }, withSortedKeys));
}

/** Reads the answers by fingerprint. A damaged file counts as no answers, so the user is asked again. */
export function readAnswers(env: Environment): Record<string, unknown> {
  return parseObject(readOptionalTextFile(answersPath(env)) ?? '') ?? {};
}

/** Remembers one answer for the servers with these fingerprints. */
export function storeAnswer(env: Environment, fingerprints: string[], answer: Answer): void {
  const answers = readAnswers(env);
  for (const fingerprint of fingerprints) answers[fingerprint] = answer;
  replaceFile(answersPath(env), `${JSON.stringify(answers, null, 2)}\n`);
}

/** A program that rewrites its file may change the order of the keys. */
function withSortedKeys(_key: string, value: unknown): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}
