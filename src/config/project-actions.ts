import type { Environment } from '../platform/files/home.js';
import { InstructionSearch } from '../plugins/instructions/search.js';
import { reading } from '../plugins/shared/actions.js';
import { findRoot, type SetupAccess } from '../plugins/shared/setup-folders.js';
import { expandSkill } from '../plugins/skills/expand.js';
import { readSkills } from '../plugins/skills/read.js';
import { LocalWorld } from '../providers/world/local/local-world.js';
import type { World } from '../seams/world.js';
import type { FileActions } from './layers/project.js';

/**
 * Lists what a project's instructions, commands and skills would need trust for, as they are now. It reads them as a
 * session does, and notes each question that they ask. Nothing is run.
 */
export async function listProjectActions(env: Environment, cwd: string): Promise<FileActions> {
  const actions: FileActions = {};
  function note(path: string, action: string): boolean {
    actions[path] = [...new Set([...(actions[path] ?? []), action])];
    return true;
  }

  const world = new LocalWorld(cwd, {});
  const access: SetupAccess = { env, otherSetups: true, isLocal: () => true, isTrusted: note };
  await askForInstructions(world, access);
  await askForSkills(world, access);
  return actions;
}

async function askForInstructions(world: World, access: SetupAccess): Promise<void> {
  const site = { ...access, world, rights: {}, root: await findRoot(world, access) };
  const first = new InstructionSearch(site);
  await first.start([]);

  // A rule for some paths imports only once it is shown.
  const files = await new InstructionSearch(site).start(first.waitingRules.map(({ path }) => path));
  // Inside the repository, an import or a link needs trust in a session whose ask rules cover it.
  for (const { owner, path, realPath, importedFrom } of files) {
    const isRedirected = importedFrom !== undefined || realPath !== path;
    if (owner === 'project' && isRedirected) access.isTrusted(importedFrom ?? path, reading(realPath));
  }
}

async function askForSkills(world: World, access: SetupAccess): Promise<void> {
  const { skills, replaced } = await readSkills(world, { ...access, userFolders: [] });
  for (const skill of [...skills, ...replaced]) {
    if (skill.file.owner === 'project') await expandSkill(skill, '', { world, access, session: '' });
  }
}
