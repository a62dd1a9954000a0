import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { deniedIn, holdsHome } from '../../changes/open-workspace.js';
import type { ConfigLoader } from '../../config/composition/config-loader.js';
import { putAway } from '../../delegation/isolation/clean-up.js';
import { Copier } from '../../delegation/isolation/copier.js';
import { CopyFolder } from '../../delegation/isolation/copy-folder.js';
import { fillCopy } from '../../delegation/isolation/fill.js';
import { hideOuterRepository } from '../../delegation/isolation/isolated-copy.js';
import { VerbatimError } from '../../events/errors.js';
import type { Data } from '../../events/vocabulary.js';
import { resolveHome } from '../../platform/files/home.js';
import { realpathIfAny } from '../../providers/world/sandbox/git/files.js';
import { findRepository } from '../../providers/world/sandbox/git/repository.js';
import { listStoreFiles } from '../../providers/world/sandbox/protected-paths.js';

/** What a copy is made from. */
export interface CopySource {
  workspace: string;
  /** The settings whose `deny` rules keep files out of the copy. */
  configured: Data<'session/configured'>;
  /** Whether the copy is of the whole repository that the workspace is in, so that git answers as it did. */
  needsRepository: boolean;
  isSandboxed: boolean;
  warn(text: string): void;
}

/** Copies a workspace as an isolated child's is copied, for as long as `use` takes. After a kill, a later run removes it. */
export async function withWorkspaceCopy<Result>(
  configLoader: ConfigLoader,
  source: CopySource,
  use: (copy: string) => Promise<Result>,
): Promise<Result> {
  const top = chooseTop(configLoader, source);
  const folder = new CopyFolder(resolveHome(configLoader.context.env), randomBytes(6).toString('hex'));
  const copy = join(folder.files, relative(top, source.workspace));

  await folder.claim();
  try {
    mkdirSync(folder.files);
    const rules = { isWithheld: await findWithheld(configLoader, source), signal: new AbortController().signal };
    const { leftOut } = await fillCopy(new Copier(top, folder.files, rules), {
      // The workspace itself may be in an ignored folder.
      tracked: [join(relative(top, source.workspace), '.gitignore')],
      excludeFiles: [],
      unmerged: new Map(),
      canLink: source.isSandboxed,
    });
    if (leftOut.length > 0) source.warn(`These are too large for the copy of the workspace: ${leftOut.join(', ')}.`);
    hideOuterRepository(folder);
    return await use(copy);
  } finally {
    await putAway(folder);
  }
}

function chooseTop(configLoader: ConfigLoader, { workspace, needsRepository }: CopySource): string {
  if (holdsHome(configLoader, workspace)) {
    throw new VerbatimError(
      'usage',
      `${workspace} holds your home folder, so it is not copied. Name a project with --cwd.`,
    );
  }
  const repository = needsRepository ? findRepository(workspace)?.root : undefined;
  return repository && !holdsHome(configLoader, repository) ? repository : workspace;
}

/** The sandbox hides Verbatim's home and its store where they are, and would not know a copy of them. */
async function findWithheld(configLoader: ConfigLoader, { workspace, configured }: CopySource) {
  const { env, storePath } = configLoader.context;
  const hidden = [realpathIfAny(resolveHome(env)), ...listStoreFiles(realpathIfAny(storePath))];
  const isDenied = await deniedIn(configLoader, workspace, configured, 'read');
  return (path: string) => hidden.includes(path) || isDenied(path);
}
