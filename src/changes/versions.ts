import { readFileContent } from '../core/files/read-content.js';
import { UNKEPT_REASONS, unkeptReason } from '../events/file-states.js';
import type { FileChange, FileState } from '../events/vocabulary/files.js';
import type { LogSource } from '../seams/store.js';
import type { Unreadable } from '../workspace/disk.js';
import type { Version } from '../workspace/version.js';
import type { Obstacle, Versions } from '../workspace/workspace-files.js';

/** The files of a workspace, on this machine or another. `WorkspaceFiles` says what each method does. */
export interface UndoFiles {
  /** The workspace, if it is on this machine. */
  readonly root?: string;
  allows(path: string): boolean;
  read(path: string): Version | Unreadable | Promise<Version | Unreadable>;
  obstacles(versions: Versions): Obstacle[] | Promise<Obstacle[]>;
  write(versions: Versions): void | Promise<void>;
  removeTemporaries?(paths: string[]): void;
}

/** A file that is left out, and why, in words that can follow its path. */
export interface SkippedFile {
  path: string;
  reason: string;
}

/** What is at a path, and what takes its place. */
export interface Replacement {
  path: string;
  before: Version;
  after: Version;
}

export const pathsOf = (files: { path: string }[]): string[] => files.map(({ path }) => path);

export const versionsAfter = (replacements: Replacement[]): Map<string, Version> =>
  new Map(replacements.map(({ path, after }) => [path, after]));

/** Says why these changes of one path cannot be shown or undone, if they cannot. */
export function whyUnkept(changes: FileChange[]): string | undefined {
  const reason = changes.map(unkeptReason).find((one) => one !== undefined);
  return reason && UNKEPT_REASONS[reason];
}

/** Fetches the content of a state that the log has kept. */
export async function loadVersion(store: LogSource, state: FileState): Promise<Version> {
  if (state.type === 'unkept') throw new Error(`A file that ${UNKEPT_REASONS[state.reason]} cannot be loaded.`);
  if (state.type !== 'file') return state;
  return { type: 'file', mode: state.mode, content: await readFileContent(store, state) };
}
