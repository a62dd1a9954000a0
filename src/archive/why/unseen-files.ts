import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { foldLog } from '../../core/log/read-log.js';
import { claudeHome, codexHome, userHome } from '../../other-setups/locations.js';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import { isWithin, pathsFromRoot } from '../../platform/files/path-ancestry.js';
import { FOLDER_FILES, folderOf } from '../../plugins/instructions/folders.js';
import { AGENTS_MD, OVERRIDE_MD } from '../../plugins/instructions/read-file.js';
import { FileExposureReader } from '../../projections/questions/file-exposure.js';
import type { UnseenFile } from '../../projections/questions/unseen.js';
import { isImported } from '../../projections/session/summary.js';
import type { LogSource } from '../../seams/store.js';
import { type FileHit, findInFiles } from './find-in-files.js';

const MAX_FILES = 20;

/** What is known of a session, and of where it ran. */
interface Setting {
  exposure: FileExposureReader;
  cwd: string;
  userFiles: string[];
  /** Whether another program's transcript is all that is known of the requests. */
  isImported: boolean;
}

interface FileQuestion {
  text: string;
  ignoreCase?: boolean;
  env: Environment;
  /** Whether the log holds the text anywhere. */
  isLogged: boolean;
}

/** Finds the files that hold a text today, and says for each why a session's model did not get the text from it. */
export async function findUnseenFiles(
  logs: LogSource,
  session: string,
  { text, ignoreCase, env, isLogged }: FileQuestion,
): Promise<UnseenFile[]> {
  const exposure = new FileExposureReader();
  const { state } = await foldLog(logs, session, { visit: (event) => exposure.visit(event) });
  const { cwd, foreign } = state.summary;
  if (exposure.ssh || !cwd.startsWith('/')) return [];

  const setting = { exposure, cwd, userFiles: userInstructionFiles(env), isImported: isImported(state.summary) };
  const found = await findInFiles(placesToSearch(setting, env), text, ignoreCase);
  // Another program's log does not say which file a text came from, so a logged text may well be from its instructions.
  const hits = foreign && isLogged ? found.filter(({ path }) => !isInstructions(setting, path)) : found;
  // Instructions come first, because a user expects the model to have seen those.
  const rank = ({ path }: FileHit) => (isInstructions(setting, path) ? 0 : 1);
  hits.sort((a, b) => rank(a) - rank(b) || a.path.localeCompare(b.path));
  return Promise.all(hits.slice(0, MAX_FILES).map((hit) => explain(setting, hit)));
}

function userInstructionFiles(env: Environment): string[] {
  const codexFiles = [OVERRIDE_MD, AGENTS_MD].map((name) => join(codexHome(env), name));
  return [join(resolveHome(env), AGENTS_MD), join(claudeHome(env), 'CLAUDE.md'), ...codexFiles];
}

/** Files of instructions are named one by one, since git may ignore them. A whole home folder is not searched. */
function placesToSearch({ exposure, cwd, userFiles }: Setting, env: Environment): string[] {
  const inFolders = pathsFromRoot(cwd).flatMap((folder) => FOLDER_FILES.map((name) => join(folder, name)));
  const workspace = isWithin(userHome(env), cwd) ? [] : [cwd];
  const shown = [...exposure.instructions].filter((path) => path.endsWith('.md'));
  // With no path at all, ripgrep would search the current folder.
  return ['/dev/null', ...[...workspace, ...userFiles, ...inFolders, ...shown].filter((path) => existsSync(path))];
}

function isInstructions({ exposure, userFiles }: Setting, path: string): boolean {
  const isKnown = exposure.instructions.has(path) || userFiles.includes(path) || folderOf(path) !== undefined;
  return isKnown || warningAbout(exposure, path) !== undefined;
}

const warningAbout = ({ warnings }: FileExposureReader, path: string) =>
  warnings.findLast((warning) => warning.includes(`${path} `));

async function explain(setting: Setting, { path, line }: FileHit): Promise<UnseenFile> {
  const { exposure, cwd } = setting;
  const shownPath = isWithin(path, cwd) ? relative(cwd, path) : path;
  const { mtime } = await stat(path);
  const { lastRequestTime } = exposure;
  const isNewer = lastRequestTime !== undefined && mtime.toISOString() > lastRequestTime;
  const place = { path: shownPath, line, isNewer };

  if (isInstructions(setting, path)) return { ...place, reason: 'instructions', detail: whyLeftOut(setting, path) };
  const seq = exposure.lastCallNaming(shownPath);
  return seq ? { ...place, reason: 'other-part', seq } : { ...place, reason: 'never-read' };
}

/** Says from the log why instructions did not reach the model. */
function whyLeftOut(setting: Setting, path: string): string {
  const { exposure, cwd } = setting;
  const warning = warningAbout(exposure, path);
  if (warning) return warning;
  if (exposure.instructions.has(path))
    return 'The file was shown without this text. Comments and front matter are left out.';
  if (exposure.usesOtherSetups === undefined) return whyNotInForeignLog(setting);
  if (!exposure.usesOtherSetups && basename(path) !== AGENTS_MD) return 'Other programs’ files were not in use.';
  if (path.includes('/.claude/rules/')) return 'No call reached a path that the rule applies to.';

  const winner = shownInItsPlace(setting, path);
  if (winner) return `${winner} was shown in its place.`;
  const folder = folderOf(path) ?? cwd;
  if (folder !== cwd && isWithin(folder, cwd)) return 'No call reached into its folder.';
  return '"verbatim doctor" says which files of instructions are in use.';
}

/** The tap sees all that a program sends, but a transcript holds only some of it. */
function whyNotInForeignLog(setting: Setting): string {
  if (!setting.isImported) return 'The program did not show it.';
  return 'A transcript may omit them, so the model may have seen it. To be sure, tap the program.';
}

function shownInItsPlace({ exposure, userFiles }: Setting, path: string): string | undefined {
  const isSibling = (other: string) =>
    userFiles.includes(path) ? userFiles.includes(other) : folderOf(other) === folderOf(path);
  return [...exposure.instructions].find((other) => isSibling(other) && !other.includes('/.claude/rules/'));
}
