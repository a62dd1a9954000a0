import { relative, resolve } from 'node:path';
import { compilePathRules } from '../../permissions/path-rules.js';
import { findRepositoryRoot } from '../../platform/files/project-folders.js';
import type { ContextSource, Moment, Note } from '../../seams/prompt.js';
import type { World } from '../../seams/world.js';
import { contextNote } from '../shared/note.js';
import { describeStatus, type GitStatus } from './describe.js';
import { MAX_STATUS_BYTES, STATUS_SCRIPT } from './script.js';

const KEY = 'git';
const TIMEOUT_MS = 2000;

/** Tells the model the branch and the changed files, once. Git runs in the session's world, as any command does. */
export function gitStatusSource(): ContextSource {
  const asked = new WeakSet<World>();

  async function notes(moment: Moment): Promise<Note[]> {
    const { world, calls, shown } = moment;
    if (calls || asked.has(world) || shown().includes(KEY)) return [];
    asked.add(world);

    const status = mayBeInRepository(moment) ? await readStatus(moment) : undefined;
    if (moment.signal.aborted) asked.delete(world);
    return status && !moment.signal.aborted ? [contextNote(KEY, describeStatus(status))] : [];
  }
  return { name: 'git-status', order: -99, notes };
}

/** On this machine, a look at the disk spares a session outside any repository the start of a shell. */
const mayBeInRepository = ({ world, rights }: Moment) =>
  Boolean(rights.ssh) || findRepositoryRoot(world.cwd) !== undefined;

async function readStatus(moment: Moment): Promise<GitStatus | undefined> {
  const { world, rights } = moment;
  const output = await runScript(moment);
  // What follows the last NUL is a field that was cut short.
  const [up = '', branch = '', commit = '', operation, header, ...entries] = output.toString().split('\0').slice(0, -1);
  if (operation === undefined || (!branch && !commit)) return undefined;

  const cwd = await world.realpath('.');
  const denied = await compilePathRules(world, rights.deny, 'read');
  const files = entries
    .filter((entry) => entry !== '')
    .map((entry) => ({ state: entry.slice(0, 2), path: pathInWorkspace(cwd, up, entry.slice(3)) }))
    .filter(({ path }) => !denied.some((rule) => rule.covers(resolve(world.cwd, path))));

  const isComplete = entries.at(-1) === '' && output.length < MAX_STATUS_BYTES;
  return { branch, commit, upstream: header?.split('...')[1], operation, files, isComplete };
}

/** The note is a convenience, so a world that cannot run the script gives none. */
async function runScript({ world, signal }: Moment): Promise<Buffer> {
  const chunks: Buffer[] = [];
  const onOutput = (chunk: Buffer) => void chunks.push(chunk);
  const execution = { command: STATUS_SCRIPT, timeoutMs: TIMEOUT_MS, signal, onOutput, isHousekeeping: true };
  await world.exec(execution).catch(() => {});
  return Buffer.concat(chunks);
}

/** Git names a file from the repository's top, and ends the name of a folder with a slash. */
function pathInWorkspace(cwd: string, up: string, path: string): string {
  const inWorkspace = relative(cwd, resolve(cwd, up, path)) || '.';
  return path.endsWith('/') ? `${inWorkspace}/` : inWorkspace;
}
