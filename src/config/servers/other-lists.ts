import { join } from 'node:path';
import { codexHome } from '../../other-setups/locations.js';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import { projectFolders } from '../../platform/files/project-folders.js';
import { isTrusted, type ProjectTrust } from '../layers/project.js';
import { readClaudeLists } from './claude-servers.js';
import { readCodexList } from './codex-servers.js';
import type { ServerList } from './server-list.js';

/**
 * Reads the lists of MCP servers that Claude Code and Codex have for a workspace. A later list's entry takes the place
 * of an earlier one's. The files are not watched, because Claude Code writes to its file all the time.
 */
export async function readOtherLists(env: Environment, trust: ProjectTrust): Promise<ServerList[]> {
  const folders = trust.cwd ? projectFolders(trust.cwd) : [];
  const userFile = join(codexHome(env), 'config.toml');
  const projectFiles = folders.map((folder) => join(folder, '.codex', 'config.toml'));

  const codexUser = await readCodexList(userFile, () => 'ask', env);
  const [claudeUser, ...claudeProjects] = await readClaudeLists(env, folders);
  const codexProjects: (ServerList | undefined)[] = [];
  for (const file of projectFiles.filter((path) => path !== userFile)) {
    const findAccess = () => (isTrusted(resolveHome(env), trust, file) ? 'trusted' : 'untrusted');
    codexProjects.push(await readCodexList(file, findAccess, env));
  }

  return [codexUser, claudeUser, ...codexProjects, ...claudeProjects].filter((list) => list !== undefined);
}
