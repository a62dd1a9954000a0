import { withReadOnlyWorld } from '../../changes/own-world.js';
import type { ConfigLoader } from '../../config/composition/config-loader.js';
import { readFileContent } from '../../core/files/read-content.js';
import { scriptRunner } from '../../core/files/recorder/tracker.js';
import { hasErrorCode, VerbatimError } from '../../events/errors.js';
import { UNKEPT_REASONS } from '../../events/file-states.js';
import type { FileState, KeptFile } from '../../events/vocabulary/files.js';
import { sha256 } from '../../platform/hash.js';
import type { LogSource } from '../../seams/store.js';
import { readBelow } from '../../workspace/disk.js';
import { listCommit, readObjects } from '../../workspace/git-files.js';
import type { Version } from '../../workspace/version.js';
import type { WorkspaceFiles } from '../../workspace/workspace-files.js';

/** Where the content of a recorded file may be. An export has it only if it was made with `--files`. */
export interface ContentSources {
  logs: LogSource;
  /** The user's folder, which is only read. */
  workspace: string;
  /** The commit that the recording began at. */
  commit: string | undefined;
  configLoader: ConfigLoader;
}

/** Gives a recorded file's content if the user's folder or the log has it. */
export async function findContent(
  { logs, workspace }: ContentSources,
  path: string,
  file: KeptFile,
): Promise<Buffer | undefined> {
  const present = readBelow(workspace, path);
  if (present.type === 'file' && sha256(present.content) === file.sha256) return present.content;
  try {
    return await readFileContent(logs, file);
  } catch (error) {
    if (hasErrorCode(error, 'unavailable')) return undefined;
    throw error;
  }
}

/** Gives files of the copy the states that the log names. Gives a warning for each file that it leaves as it is. */
export async function putFiles(
  copy: WorkspaceFiles,
  states: Map<string, FileState>,
  sources: ContentSources,
): Promise<string[]> {
  const warnings: string[] = [];
  const versions = new Map<string, Version>();
  const files = new Map<string, KeptFile>();
  for (const [path, state] of states) {
    const leaveOut = (reason: string) => warnings.push(`${path} is not taken from the log, because it ${reason}.`);
    if (state.type === 'unkept') leaveOut(UNKEPT_REASONS[state.reason]);
    // No log may choose what a protected path holds, such as a project's config.
    else if (!copy.allows(path)) leaveOut('is protected');
    else if (state.type === 'file') files.set(path, state);
    else versions.set(path, state);
  }

  copy.write(new Map([...versions, ...(await loadFiles(files, sources))]));
  return warnings;
}

async function loadFiles(files: Map<string, KeptFile>, sources: ContentSources): Promise<Map<string, Version>> {
  const versions = new Map<string, Version>();
  const missing = new Map<string, KeptFile>();
  for (const [path, file] of files) {
    const content = await findContent(sources, path, file);
    if (content) versions.set(path, { type: 'file', mode: file.mode, content });
    else missing.set(path, file);
  }
  return new Map([...versions, ...(await takeFromCommit(missing, sources))]);
}

/** Throws unless the commit has all of these files. */
async function takeFromCommit(files: Map<string, KeptFile>, sources: ContentSources): Promise<Map<string, Version>> {
  const contents = files.size > 0 ? await readCommit([...files.keys()], sources) : [];
  const byHash = new Map(contents.map((content) => [sha256(content), content]));

  const versions = new Map<string, Version>();
  for (const [path, { mode, sha256: hash }] of files) {
    const content = byHash.get(hash);
    if (!content) {
      const problem = `Neither the log, git nor ${sources.workspace} has ${path} as the session found it.`;
      throw new VerbatimError('unavailable', `${problem} Export the session with --files, or put that file back.`);
    }
    versions.set(path, { type: 'file', mode, content });
  }
  return versions;
}

async function readCommit(paths: string[], { configLoader, workspace, commit }: ContentSources): Promise<Buffer[]> {
  if (commit === undefined) return [];
  return withReadOnlyWorld(configLoader, { cwd: workspace, trusted: undefined }, async (world) => {
    const run = scriptRunner({ world, mayRunGit: true }, new AbortController().signal);
    const committed = await listCommit(run, commit);
    const objects = paths.flatMap((path) => committed?.get(path)?.object ?? []);
    return objects.length > 0 ? [...(await readObjects(run, objects)).values()] : [];
  });
}
