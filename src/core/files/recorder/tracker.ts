import type { Rights } from '../../../events/rights.js';
import type { FileChange } from '../../../events/vocabulary/files.js';
import type { World } from '../../../seams/world.js';
import type { RunScript } from '../../../workspace/git-files.js';
import type { LogWriter } from '../../log/log-writer.js';
import type { Period } from './causes.js';
import type { InterruptedWork } from './recording-folder.js';

const SCRIPT_TIMEOUT_MS = 60_000;

/** The workspace that is recorded, and the session whose log has its history. */
export interface RecordedPlace {
  log: LogWriter;
  /** The real path of the workspace. */
  root: string;
  /** The session's world and rights as they are now. */
  readonly world: World;
  readonly rights: Rights;
  /** Whether the world's files are this machine's. */
  isLocal: boolean;
  /** False if the world is not confined although the session has a sandbox. */
  mayRunGit: boolean;
  /** Where the recorder may keep its own files. */
  folder: string;
  /** How many bytes the store can take without filling its disk. */
  roomInStore(): number;
  /** Whether the workspace is the user's home folder, or holds it. */
  holdsHome: boolean;
  /** Whether an absolute path is never recorded, as Verbatim's own files are. */
  isPrivate(path: string): boolean;
}

/** One way to find out what changes in a workspace. Its recorder makes one call at a time. */
export interface Tracker {
  /** Logs the baseline, or else what has changed since the session was last open. */
  begin(interrupted: InterruptedWork | undefined): Promise<void>;
  /** Logs what has changed since the last call. `named` are the paths that file tools are writing, or about to. */
  record(period: Period, named: string[]): Promise<void>;
  /** Logs those changes that it knows of without waiting. `record` logs the others later. */
  recordNoticed?(period: Period): Promise<void>;
  /** Takes note of changes that are in the log already. Unless they are applied, only some may have been made. */
  accept(changes: FileChange[], isApplied: boolean): void;
  close(): void;
}

/** Runs scripts as Verbatim's own commands in the session's world. */
export function scriptRunner(place: Pick<RecordedPlace, 'world' | 'mayRunGit'>, signal: AbortSignal): RunScript {
  return async (command) => {
    if (!place.mayRunGit) return undefined;

    const chunks: Buffer[] = [];
    const onOutput = (chunk: Buffer) => void chunks.push(chunk);
    const execution = { command, timeoutMs: SCRIPT_TIMEOUT_MS, signal, onOutput, isHousekeeping: true };
    const exit = await place.world.exec(execution).catch(() => undefined);
    // A script that was stopped has not shown that git lacks anything.
    signal.throwIfAborted();
    return exit?.ended === 'exit' && exit.code === 0 ? Buffer.concat(chunks) : undefined;
  };
}
