import { type Dirent, readdirSync, type Stats, statSync } from 'node:fs';
import { systemCode } from '../../../events/errors.js';
import { timeSlices } from '../../../platform/time-slices.js';

const POSSIBLE_LOG_NAME = /\.(jsonl?|zstd?|db)$/;
/** A link with one of these names probably leads to logs, so the user is told that it was not followed. */
const LIKELY_LOG_LINK = /^(projects|sessions|agent)$|\.jsonl$/;
const UNSEARCHED_FOLDERS = ['node_modules', '.git'];
const LINES_NAME = /\.(jsonl|zstd?)$/;

/** A file that may be a log, as it was before it was opened. */
export interface LogFile {
  path: string;
  bytes: number;
  /** When the file was last written, in milliseconds. */
  modified: number;
  /** A text that changes whenever the file's content does. */
  stamp: string;
}

/** Is told of a file or a folder that is not imported, with an error or a sentence that says why. */
export type OnPassedOver = (path: string, reason: unknown) => void;

/** Whether a file's name says that it holds JSON Lines. */
export const hasLinesName = (path: string): boolean => LINES_NAME.test(path);

/** Sorts by path, the same in every locale. */
export const byPath = (a: { path: string }, b: { path: string }): number =>
  Number(a.path > b.path) - Number(a.path < b.path);

/** Describes a file without opening it. */
export function describeFile(path: string): LogFile {
  const stats = statSync(path);
  // A SQLite database that is in use grows in its write-ahead log.
  const wal = hasLinesName(path) ? undefined : statSync(`${path}-wal`, { throwIfNoEntry: false });
  const file = { path, bytes: stats.size, modified: stats.mtimeMs, stamp: stampOf(stats) };
  if (!wal?.size) return file;
  return { ...file, modified: Math.max(file.modified, wal.mtimeMs), stamp: `${file.stamp} ${stampOf(wal)}` };
}

/** A copy can keep the size and the time of the file that it replaces, but nothing keeps the time of the last change. */
const stampOf = ({ size, mtimeMs, ctimeMs }: Stats) => `${size} ${mtimeMs} ${ctimeMs}`;

/** Lists the possible logs in a folder, to any depth, or the file of that name. It follows no link within the folder. */
export async function listLogFiles(path: string, onPassedOver: OnPassedOver): Promise<LogFile[]> {
  // A year of logs has thousands of folders, and listing one takes less time than handing that to another thread.
  const giveWay = timeSlices();
  const files: LogFile[] = [];
  const folders = [path];
  for (let folder = folders.pop(); folder !== undefined; folder = folders.pop()) {
    const content = readFolder(folder, onPassedOver);
    for (const inner of content.folders) folders.push(inner);
    for (const file of content.files) {
      files.push(...listFile(file, onPassedOver));
      await giveWay();
    }
  }
  return files.sort(byPath);
}

/** The paths in a folder that are worth a look. */
interface FolderContent {
  files: string[];
  folders: string[];
}

function readFolder(folder: string, onPassedOver: OnPassedOver): FolderContent {
  try {
    return sortEntries(folder, readdirSync(folder, { withFileTypes: true }), onPassedOver);
  } catch (error) {
    const isFile = systemCode(error) === 'ENOTDIR';
    if (!isFile && systemCode(error) !== 'ENOENT') onPassedOver(folder, error);
    return { files: isFile ? [folder] : [], folders: [] };
  }
}

function sortEntries(folder: string, entries: Dirent[], onPassedOver: OnPassedOver): FolderContent {
  const prefix = folder.endsWith('/') ? folder : `${folder}/`;
  const pathsOf = (test: (entry: Dirent) => boolean) => entries.filter(test).map(({ name }) => prefix + name);

  for (const link of pathsOf((entry) => entry.isSymbolicLink() && LIKELY_LOG_LINK.test(entry.name))) {
    onPassedOver(link, 'it is a link. Import it by its own name.');
  }
  return {
    files: pathsOf((entry) => entry.isFile() && POSSIBLE_LOG_NAME.test(entry.name)),
    folders: pathsOf((entry) => entry.isDirectory() && !UNSEARCHED_FOLDERS.includes(entry.name)),
  };
}

/** A program may delete an old log at any moment, which is no fault. */
function listFile(path: string, onPassedOver: OnPassedOver): LogFile[] {
  try {
    return [describeFile(path)];
  } catch (error) {
    if (!['ENOENT', 'ENOTDIR'].includes(systemCode(error) ?? '')) onPassedOver(path, error);
    return [];
  }
}
