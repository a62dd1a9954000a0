import { basename, join } from 'node:path';
import { claudeHome, codexHome, userHome } from '../../other-setups/locations.js';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import type { World } from '../../seams/world.js';
import { type Found, findFolders, listFilesBelow, type SetupAccess } from '../shared/setup-folders.js';

const SKILL_FILE = 'SKILL.md';
/** How many levels of folders may group skills. */
const MAX_GROUP_DEPTH = 3;

/** A folder of skills, each a subfolder with a SKILL.md, or of commands, each a Markdown file. */
interface Folder {
  path: string;
  kind: 'skill' | 'command';
  /** Whose conventions its files follow. Codex shares `.agents/` with other programs. */
  program: 'verbatim' | 'claude' | 'codex';
  /** Whether it is read only with `otherSetups`. */
  isOtherSetup?: boolean;
}

/** Where the file of a skill or a command is. */
export interface SkillFile extends Found<Folder> {
  /** The name that its place gives it. */
  name: string;
}

/** Where a session looks for skills. `userFolders` are the user's folders that are read without `otherSetups` too. */
export interface SkillSearch extends SetupAccess {
  userFolders: string[];
}

const PROJECT_FOLDERS: Folder[] = [
  { path: '.codex/skills', kind: 'skill', program: 'codex', isOtherSetup: true },
  { path: '.claude/commands', kind: 'command', program: 'claude', isOtherSetup: true },
  { path: '.claude/skills', kind: 'skill', program: 'claude' },
  { path: '.agents/skills', kind: 'skill', program: 'codex' },
  { path: '.verbatim/commands', kind: 'command', program: 'verbatim' },
  { path: '.verbatim/skills', kind: 'skill', program: 'verbatim' },
];

/** The user's folders of skills, unless the plugin's configuration names others. */
export function userSkillFolders(env: Environment): string[] {
  return [join(userHome(env), '.agents', 'skills'), join(resolveHome(env), 'skills')];
}

function listUserFolders({ env, userFolders }: SkillSearch): Folder[] {
  const configured = userFolders.map((path): Folder => {
    return { path, kind: 'skill', program: path.endsWith('/.agents/skills') ? 'codex' : 'verbatim' };
  });
  return [
    { path: join(codexHome(env), 'prompts'), kind: 'command', program: 'codex', isOtherSetup: true },
    { path: join(codexHome(env), 'skills'), kind: 'skill', program: 'codex', isOtherSetup: true },
    { path: join(claudeHome(env), 'commands'), kind: 'command', program: 'claude', isOtherSetup: true },
    { path: join(claudeHome(env), 'skills'), kind: 'skill', program: 'claude', isOtherSetup: true },
    { path: join(resolveHome(env), 'commands'), kind: 'command', program: 'verbatim' },
    ...configured,
  ];
}

/** Lists the files of skills and commands: first the user's, and then the project's from its root down. */
export async function locateSkills(world: World, search: SkillSearch): Promise<SkillFile[]> {
  const isInUse = ({ isOtherSetup }: Folder) => search.otherSetups || !isOtherSetup;
  const user = listUserFolders(search).filter(isInUse);
  const folders = await findFolders(world, search, { user, project: PROJECT_FOLDERS.filter(isInUse) });

  const lists = folders.map((folder) => {
    if (folder.kind === 'command') return listCommands(folder);
    return listSkills(folder, search.otherSetups && folder.program === 'codex' ? MAX_GROUP_DEPTH : 0);
  });
  return (await Promise.all(lists)).flat();
}

/** A subfolder is a namespace, so `git/sync.md` is `git:sync`. Codex puts all its prompts in the namespace `prompts`. */
async function listCommands(folder: Found<Folder>): Promise<SkillFile[]> {
  const paths = await listFilesBelow(folder.files, folder.path, '.md').catch(() => []);
  const namespace = folder.program === 'codex' ? 'prompts:' : '';
  return paths.map((path) => {
    const name = namespace + path.slice(0, -'.md'.length).replaceAll('/', ':');
    return { ...folder, name, path: join(folder.path, path) };
  });
}

async function listSkills(folder: Found<Folder>, groupDepth: number): Promise<SkillFile[]> {
  const names = await folder.files.list(folder.path).catch((): string[] => []);
  const subfolders = names.filter((name) => !name.startsWith('.')).map((name) => join(folder.path, name));

  const lists = subfolders.map(async (path) => {
    const skill = { ...folder, name: basename(path), path: join(path, SKILL_FILE) };
    if (groupDepth === 0) return [skill];

    const contents = await folder.files.list(path).catch((): string[] => []);
    return contents.includes(SKILL_FILE) ? [skill] : listSkills({ ...folder, path }, groupDepth - 1);
  });
  return (await Promise.all(lists)).flat();
}

/** Whether the model may load a file, unless the file forbids that. Only Claude Code lets it load commands. */
export const isForModelByDefault = ({ kind, program }: SkillFile): boolean => kind === 'skill' || program === 'claude';
