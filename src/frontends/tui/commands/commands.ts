import { partsText, publishedAddress } from '../../../events/texts.js';
import type { OpenSessions } from '../../open-sessions/open-sessions.js';
import { cacheLines } from '../../views/cache.js';
import { costLines } from '../../views/cost.js';
import { styled, table } from '../../views/layout.js';
import { treeLines } from '../../views/tree.js';
import { unseenFileLines } from '../../views/unseen.js';
import { whyLines } from '../../views/why.js';
import { OUTPUT_KEYS } from '../output/output-keys.js';
import { indentText } from '../output/transcript.js';
import type { Display } from '../screen/display.js';
import type { CommandInfo, CurrentSession } from '../session/current-session.js';
import { pickModel } from '../session/model-setup.js';
import { pickSession } from '../session/session-picker.js';
import type { SessionStarter } from '../session/session-starter.js';
import { bisect, whatIf } from './experiments.js';
import { goBack, redo } from './go-back.js';
import { showChanges } from './show-changes.js';

/** The parts of the terminal UI that a command or a key can act on. */
export interface TerminalApp {
  sessions: OpenSessions;
  display: Display;
  current: CurrentSession;
  starter: SessionStarter;
  leave(): void;
}

interface BuiltInCommand extends CommandInfo {
  /** `text` is what the user typed after the command's name. */
  run(app: TerminalApp, text: string): void | Promise<void>;
}

/** The built-in slash commands, in the order in which `/help` lists them. */
export const COMMANDS: BuiltInCommand[] = [
  { name: 'help', description: 'List the commands and keys', run: showHelp },
  { name: 'model', usage: '[provider/id]', description: 'Change the model of this session', run: changeModel },
  { name: 'compact', usage: '[focus]', description: 'Replace the older history by a summary', run: compact },
  { name: 'fork', usage: '[event]', description: 'Go on in a fork of this session', run: fork },
  {
    name: 'changes',
    usage: '[path]',
    description: 'Show what this session did to the files',
    givesWay: true,
    run: ({ sessions, display, current }, text) => showChanges(sessions.fileChanges, display, current.id, text),
  },
  {
    name: 'undo',
    description: 'Go back to a prompt: files, conversation or both',
    givesWay: true,
    run: ({ sessions, display, current }) => goBack(sessions, display, current),
  },
  {
    name: 'redo',
    description: 'Take back the last undo',
    givesWay: true,
    run: ({ sessions, current }) => redo(sessions, current),
  },
  { name: 'plan', description: 'Turn plan mode on or off', run: togglePlanMode },
  {
    name: 'publish',
    usage: '[port|none]',
    description: 'Open a port of the sandbox to your browser',
    givesWay: true,
    run: publish,
  },
  { name: 'why', usage: '<text>', description: 'Show where the model saw a text', run: showWhy },
  {
    name: 'whatif',
    usage: '<request> [parts]',
    description: 'Send a request again without some parts',
    givesWay: true,
    run: whatIf,
  },
  {
    name: 'bisect',
    usage: '<request> <pattern>',
    description: 'Find the lines that made the model do it',
    givesWay: true,
    run: bisect,
  },
  { name: 'cache', description: 'Show the cache’s hits and breaks', run: showCache },
  { name: 'cost', description: 'Show what this session has cost', run: showCost },
  { name: 'tree', description: 'Show its subagents', run: showTree },
  { name: 'output', usage: '<event>', description: 'Show all of a tool’s output', run: showOutput },
  { name: 'sessions', description: 'Go on with another session', run: switchSession },
  { name: 'new', description: 'Start a new session', run: startSession },
  { name: 'exit', description: 'Leave', run: (app) => app.leave() },
];

const KEYS = [
  { label: 'Enter', hint: 'Send. While the agent works, this steers it' },
  { label: 'Ctrl-J, Alt-Enter, \\ Enter', hint: 'A new line' },
  { label: '↑ ↓', hint: 'Earlier prompts' },
  { label: '@', hint: 'Complete a file’s path' },
  { label: 'Esc', hint: 'Stop the turn' },
  { label: 'Ctrl-C', hint: 'Clear the line, stop the turn, or leave' },
];

const MAX_MATCHES = 5;
const COST_TABLE_COLUMNS = 120;
const EVENT_NUMBER = /^[1-9]\d{0,9}$/;
const DIGITS_OR_NOTHING = /^\d*$/;

async function showHelp({ display, current }: TerminalApp): Promise<void> {
  const entries = [...(await current.commandOptions()), { label: '', hint: '' }, ...KEYS, ...OUTPUT_KEYS];
  display.print(table(entries.map(({ label, hint }) => [styled('cyan', `  ${label}`), hint])));
}

async function changeModel({ sessions, display, current: { id } }: TerminalApp, text: string): Promise<void> {
  const { settings } = await sessions.overviews.read(id);
  const model = text || (await pickModel(sessions.preferences, display, settings));
  if (!model) return;

  await sessions.configure(id, { model });
  display.printNote(`The model is now ${model}. It has a cache of its own.`);
}

async function compact({ sessions, current: { id } }: TerminalApp, focus: string): Promise<void> {
  const session = await sessions.acquire(id);
  if (session.state.turn) throw new Error('A turn is running. Wait for it, or stop it with Esc.');
  await sessions.compact(id, focus);
}

async function fork({ sessions, current }: TerminalApp, text: string): Promise<void> {
  if (!DIGITS_OR_NOTHING.test(text)) throw new Error('Give the number of an event, or nothing for the latest.');

  const forked = await sessions.runtime.fork(current.id, { at: text ? Number(text) : undefined });
  await current.switchTo(await sessions.acquire(forked.session));
}

async function togglePlanMode({ sessions, display, current: { id } }: TerminalApp): Promise<void> {
  const { settings } = await sessions.overviews.read(id);
  const plan = !settings?.plan;
  await sessions.configure(id, { plan });
  display.printNote(plan ? 'Plan mode is on: the agent changes nothing.' : 'Plan mode is off.');
}

/** The session itself notes the address of a port that is new. */
async function publish({ sessions, display, current: { id } }: TerminalApp, text: string): Promise<void> {
  const { publishedPorts: ports } = await sessions.acquire(id);
  if (text.toLowerCase() === 'none') {
    await sessions.configure(id, { publish: null });
    return display.printNote('No port is published.');
  }
  if (!DIGITS_OR_NOTHING.test(text)) throw new Error('Give the number of a port, or none.');
  if (text && !ports.includes(Number(text))) return sessions.configure(id, { publish: [...ports, Number(text)] });

  const addresses = ports.map(publishedAddress).join(', ');
  display.printNote(addresses ? `Published: ${addresses}` : 'No port is published. Name one, as in /publish 3000.');
}

async function showWhy({ sessions, display, current: { id } }: TerminalApp, text: string): Promise<void> {
  const { matches, files = [] } = await sessions.runtime.why(id, text, { ignoreCase: true });
  if (matches.length === 0) display.printNote('The log does not hold that text.');
  else display.print(whyLines(id, matches, MAX_MATCHES, 'which "verbatim why" shows'));
  if (files.length > 0) display.print(unseenFileLines(files));
}

async function showCache({ sessions, display, current }: TerminalApp): Promise<void> {
  display.print(cacheLines(await sessions.overviews.cacheReport(current.id)));
}

async function showCost({ sessions, display, current }: TerminalApp): Promise<void> {
  const lines = costLines(await sessions.runtime.cost(current.id));
  const fitsTables = display.screen.getSnapshot().context.size.columns >= COST_TABLE_COLUMNS;
  const totals = lines.slice(lines.lastIndexOf('') + 1);
  display.print(fitsTables ? lines : totals);
}

async function showTree({ sessions, display, current }: TerminalApp): Promise<void> {
  display.print(treeLines(await sessions.runtime.tree(current.id)));
}

async function showOutput({ sessions: { feed }, display, current: { id } }: TerminalApp, text: string): Promise<void> {
  const [event] = EVENT_NUMBER.test(text) ? await feed.events(id, 1, Number(text) - 1) : [];
  if (event?.type !== 'tool/result') throw new Error('Give the number that stands below a folded output.');

  const { whole: fullOutput, content } = event.data;
  const output = fullOutput ? new TextDecoder().decode(await feed.blob(id, fullOutput)) : partsText(content);
  display.print([indentText(output)]);
}

async function switchSession({ sessions, display, current }: TerminalApp): Promise<void> {
  const id = await pickSession(sessions.runtime, display, current.id);
  if (id) await current.switchTo(await sessions.acquire(id));
}

async function startSession({ starter, current }: TerminalApp): Promise<void> {
  const session = await starter.start();
  if (session) await current.switchTo(session);
}
