import type { ResolvedConfig } from '../config/layers/merge.js';
import { isActionTrusted } from '../config/layers/project.js';
import type { Environment } from '../platform/files/home.js';
import { resolveHome } from '../platform/files/home.js';
import type { SetupAccess } from '../plugins/shared/setup-folders.js';
import type { World } from '../seams/world.js';

/** Where a source looks for its files. There is no session. */
export interface SetupSearch {
  env: Environment;
  /** The real path of the workspace. */
  cwd: string;
  /** The workspace, for code that reads through a world. */
  world: World;
  /** The config that a run would have. */
  config: ResolvedConfig;
}

/** Gives what a run in this folder would tell the readers of instructions, skills and agents. */
export function toAccess({ env, cwd }: SetupSearch): SetupAccess {
  const isTrusted = (path: string, action: string) => isActionTrusted(resolveHome(env), { cwd }, path, action);
  return { env, otherSetups: true, isLocal: () => true, isTrusted };
}
