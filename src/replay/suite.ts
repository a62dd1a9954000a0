import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf, toProblem, VerbatimError } from '../events/errors.js';
import type { Problem } from '../events/vocabulary.js';
import type { Store } from '../seams/store.js';
import type { SessionServices } from '../session/services.js';
import { type ReportedCase, writeJunit } from './junit.js';
import { isPathName, type Replay, type ReplayOptions, replay } from './replay.js';
import { checkToolOptions } from './tools/run-calls.js';

/** The result for one session or file among several. */
export interface ReplayResult extends Replay {
  /** The name that was given, or the path of a file in a folder that was. */
  name: string;
  seconds: number;
  /** Present if it could not be replayed, or not be updated. */
  error?: Problem;
}

/** The result of several replays. */
export interface ReplaySuite {
  ok: boolean;
  results: ReplayResult[];
}

/** Something to replay. A folder that gives no export is one too, so that it shows as a failure. */
interface Entry {
  name: string;
  fault?: VerbatimError;
}

/** Replays one session or export. Throws if it cannot be replayed. */
export async function replayOne(services: SessionServices, name: string, options: ReplayOptions): Promise<Replay> {
  checkOptions(options);
  const start = performance.now();
  const report = (outcome: Omit<ReportedCase, 'name' | 'seconds'>) => {
    if (options.junit) writeJunit(options.junit, [{ name, ...outcome, seconds: secondsSince(start) }]);
  };

  const result = await replay(services, name, options).catch((error) => {
    report(failed(error));
    throw error;
  });
  report(result);
  return result;
}

/** Replays sessions, exports and folders of exports, one after another. A fault in one does not stop the rest. */
export async function replaySuite(
  services: SessionServices,
  names: readonly string[],
  options: ReplayOptions,
): Promise<ReplaySuite> {
  checkOptions(options);
  if (names.length === 0) throw new VerbatimError('usage', 'Name at least one session, file or folder to replay.');

  const results: ReplayResult[] = [];
  for (const { name, fault } of await listEntries(services.store, names)) {
    const start = performance.now();
    const outcome = fault ? failed(fault) : await replay(services, name, options).catch(failed);
    results.push({ name, ...outcome, seconds: secondsSince(start) });
  }
  if (options.junit) writeJunit(options.junit, results);
  return { ok: results.every(({ ok }) => ok), results };
}

function checkOptions(options: ReplayOptions): void {
  checkToolOptions(options);
  if (options.junit !== undefined && /^$|\.jsonl$/i.test(options.junit)) {
    throw new VerbatimError(
      'usage',
      `--junit takes the file to write, such as report.xml, and not "${options.junit}".`,
    );
  }
}

const failed = (error: unknown) => ({ ok: false, requests: 0, divergence: null, error: toProblem(error) });

const secondsSince = (start: number) => Math.round(performance.now() - start) / 1000;

/** Whether a name is that of a folder. A bare word is one only if no session's id begins with it. */
export async function isFolderName(name: string, hasSession: (prefix: string) => Promise<boolean>): Promise<boolean> {
  if (name === 'last' || !existsSync(name) || !statSync(name).isDirectory()) return false;
  return isPathName(name) || !(await hasSession(name));
}

/** A file that is named twice, as by itself and by its folder, is listed once. */
async function listEntries(store: Store, names: readonly string[]): Promise<Entry[]> {
  const hasSession = async (prefix: string) => (await store.list({ prefix })).length > 0;
  const entries = new Map<string, Entry>();
  for (const name of names) {
    const found = (await isFolderName(name, hasSession)) ? entriesOfFolder(name) : [{ name }];
    for (const entry of found) entries.set(resolve(entry.name), entry);
  }
  return [...entries.values()];
}

function entriesOfFolder(folder: string): Entry[] {
  const entries = findExports(folder);
  if (entries.length > 0) return entries;
  return [{ name: folder, fault: new VerbatimError('not_found', `The folder ${folder} holds no .jsonl file.`) }];
}

/** Lists the `.jsonl` files in and below a folder, by name. What is hidden, or in `node_modules`, is passed over. */
function findExports(folder: string): Entry[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((item) => {
        const name = join(folder, item.name);
        if (item.isDirectory()) return findExports(name);
        return /\.jsonl$/i.test(name) ? [{ name }] : [];
      });
  } catch (error) {
    return [{ name: folder, fault: new VerbatimError('not_found', `Cannot read ${folder}: ${messageOf(error)}`) }];
  }
}
