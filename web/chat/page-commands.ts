import { navigate } from 'wouter/use-browser-location';
import type { CommandSummary } from '../../src/frontends/open-sessions/open-sessions.js';
import { parseCommandLine } from '../../src/session/command-line.js';
import { get, post, query } from '../data/api.js';
import type { SessionPaths } from '../data/use-live-session.js';
import type { ReviewView } from '../files/review.js';
import { commandsPath } from './box/suggestions.js';

/** What a command can act on. */
export interface ChatPage extends SessionPaths {
  id: string;
  isPlanning: boolean;
  review(view: ReviewView): void;
}

interface PageCommand extends CommandSummary {
  /** `text` is what the user typed after the command's name. */
  run(page: ChatPage, text: string): unknown;
}

/** The slash commands that the page carries out itself. */
export const PAGE_COMMANDS: PageCommand[] = [
  { name: 'changes', description: 'Review what this session did to the files', run: (page) => page.review('changes') },
  { name: 'undo', description: 'Go back to a prompt: files, conversation or both', run: (page) => page.review('undo') },
  {
    name: 'plan',
    description: 'Turn plan mode on or off',
    run: ({ apiPath, isPlanning }) => post(`${apiPath}/configure`, { plan: !isPlanning }),
  },
  {
    name: 'model',
    usage: '<provider/id>',
    description: 'Change the model of this session',
    run: ({ apiPath }, text) => post(`${apiPath}/configure`, { model: required(text, 'Name a model after /model.') }),
  },
  {
    name: 'compact',
    usage: '[focus]',
    description: 'Replace the older history by a summary',
    run: ({ apiPath }, focus) => post(`${apiPath}/compact`, { focus }),
  },
  {
    name: 'rename',
    usage: '<title>',
    description: 'Give this session a title',
    run: ({ apiPath }, text) => post(`${apiPath}/rename`, { title: required(text, 'Give a title after /rename.') }),
  },
  { name: 'fork', description: 'Go on in a fork of this session', run: fork },
  {
    name: 'why',
    usage: '<text>',
    description: 'Show where the model saw a text',
    run: ({ href }, text) => navigate(`${href}/search${query({ text })}`),
  },
  { name: 'cost', description: 'Show what this session has cost', run: ({ href }) => navigate(`${href}/cache`) },
  { name: 'context', description: 'Show what fills the context', run: ({ href }) => navigate(`${href}/context`) },
  { name: 'new', description: 'Start a new session', run: () => navigate('/') },
];

/** Carries out the command that a line names, and says whether there was one. A session's own command wins. */
export async function runPageCommand(page: ChatPage, line: string): Promise<boolean> {
  const typed = parseCommandLine(line);
  const command = PAGE_COMMANDS.find(({ name }) => name === typed?.name);
  if (!typed || !command) return false;

  // A session whose commands cannot be listed may need just this command to work again.
  const own = await get<CommandSummary[]>(commandsPath({ session: page.id })).catch(() => []);
  if (own.some(({ name }) => name === command.name)) return false;
  await command.run(page, typed.text);
  return true;
}

function required(text: string, advice: string): string {
  if (!text) throw new Error(advice);
  return text;
}

async function fork({ apiPath }: ChatPage): Promise<void> {
  const { session } = await post<{ session: string }>(`${apiPath}/fork`);
  navigate(`/s/${session}`);
}
