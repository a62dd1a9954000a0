// What other programs keep that Verbatim knows of, and does not use.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../events/errors.js';
import type { Finding } from '../other-setups/finding.js';
import { CLAUDE_MANAGED_FOLDER, claudeHome, codexHome, userHome } from '../other-setups/locations.js';
import { readSavedToml } from '../other-setups/toml.js';
import { isWithin } from '../platform/files/path-ancestry.js';
import { projectFolders } from '../platform/files/project-folders.js';
import type { SetupSearch } from './setup-search.js';

/** What each file or folder holds, by its name. */
type Contents = Record<string, string>;

const IN_CLAUDE_FOLDER: Contents = {
  'output-styles': "Claude Code's output styles",
  'plugins/installed_plugins.json': "Claude Code's plugins, with their commands, hooks and servers",
  'keybindings.json': "Claude Code's key bindings",
};

const IN_CODEX_FOLDER: Contents = {
  'hooks.json': "Codex's hooks",
  rules: "Codex's rules for commands",
  agents: "Codex's agents",
};

const IN_GEMINI_FOLDER: Contents = {
  'GEMINI.md': 'instructions for Gemini CLI',
  'settings.json': "Gemini CLI's settings and servers",
  commands: "Gemini CLI's commands",
};

const IN_PROJECT: Contents = {
  '.cursorrules': "Cursor's rules",
  '.cursor/rules': "Cursor's rules",
  '.github/copilot-instructions.md': 'instructions for Copilot',
};

const IN_MANAGED_FOLDER: Contents = {
  'CLAUDE.md': "your organisation's instructions",
  'managed-settings.json': "your organisation's settings and rules for Claude Code",
  'managed-mcp.json': "your organisation's MCP servers",
};

/** Lists the known files and folders that exist, and that none of the other findings is about. None is opened. */
export function unreadFindings({ env, cwd }: SetupSearch, others: Finding[]): Finding[] {
  const known = [
    ...entriesIn(CLAUDE_MANAGED_FOLDER, IN_MANAGED_FOLDER),
    ...entriesIn(claudeHome(env), IN_CLAUDE_FOLDER),
    ...entriesIn(codexHome(env), IN_CODEX_FOLDER),
    ...entriesIn(join(userHome(env), '.gemini'), IN_GEMINI_FOLDER),
    ...projectFolders(cwd).flatMap((folder) => [
      ...entriesIn(join(folder, '.claude'), IN_CLAUDE_FOLDER),
      ...entriesIn(join(folder, '.codex'), IN_CODEX_FOLDER),
      ...entriesIn(join(folder, '.gemini'), IN_GEMINI_FOLDER),
      ...entriesIn(folder, IN_PROJECT),
    ]),
  ];
  return known
    .filter(({ path }) => existsSync(path) && !others.some(({ file }) => isWithin(file, path)))
    .map(({ path, content }) => ({ file: path, taken: [], unused: [content] }));
}

/** Names the keys of each `config.toml` of Codex that are not its MCP servers. It gives none of their values. */
export async function codexKeyFindings({ env, cwd }: SetupSearch): Promise<Finding[]> {
  const folders = [codexHome(env), ...projectFolders(cwd).map((folder) => join(folder, '.codex'))];
  const findings = await Promise.all(folders.map((folder) => listUnusedKeys(join(folder, 'config.toml'))));
  return findings.flat();
}

async function listUnusedKeys(file: string): Promise<Finding[]> {
  try {
    const keys = Object.keys((await readSavedToml(file)) ?? {}).filter((key) => key !== 'mcp_servers');
    return keys.length > 0 ? [{ file, taken: [], unused: [`the settings ${keys.join(', ')}`] }] : [];
  } catch (error) {
    return [{ file, taken: [], notUnderstood: [messageOf(error)] }];
  }
}

function entriesIn(folder: string, contents: Contents): { path: string; content: string }[] {
  return Object.entries(contents).map(([name, content]) => ({ path: join(folder, name), content }));
}
