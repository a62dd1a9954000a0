import { existsSync } from 'node:fs';
import { styled, table } from '../../views/layout.js';
import type { TerminalApp } from '../app.js';
import { attachFile } from '../input/images.js';
import { SHORTCUTS } from '../input/shortcuts.js';
import { splitWords } from '../input/typed-path.js';
import { OUTPUT_KEYS } from '../output/output-keys.js';
import type { CommandInfo } from '../session/current-session.js';
import { bisect, whatIf } from './experiments.js';
import { goBack, redo } from './go-back.js';
import { jobs } from './jobs.js';
import { showServers } from './mcp.js';
import { permissions } from './permissions.js';
import { showCache, showContext, showCost, showOutput, showTree, showWhy } from './questions.js';
import { clear, compact, exportSession, fork, remove, rename, resume, startSession } from './sessions.js';
import { changeModel, publish, togglePlanMode } from './settings.js';
import { showChanges } from './show-changes.js';

interface BuiltInCommand extends CommandInfo {
  /** `text` is what the user typed after the command's name. */
  run(app: TerminalApp, text: string): void | Promise<void>;
}

/** Makes a command that a user's own of the same name takes the place of, so that adding it breaks nobody's. */
const givingWay = (command: BuiltInCommand): BuiltInCommand => ({ ...command, givesWay: true });

/** The built-in slash commands, in the order in which the menu and `/help` list them. */
export const COMMANDS: BuiltInCommand[] = [
  { name: 'help', description: 'List the commands and keys', run: showHelp },
  givingWay({
    name: 'changes',
    usage: '[path]',
    description: 'Show what this session did to the files',
    run: ({ sessions, display, current }, text) => showChanges(sessions.fileChanges, display, current.id, text),
  }),
  givingWay({
    name: 'undo',
    description: 'Go back to a prompt: files, conversation or both',
    run: ({ sessions, display, current }) => goBack(sessions, display, current),
  }),
  givingWay({ name: 'clear', description: 'Start afresh, with the same settings', run: clear }),
  givingWay({ name: 'resume', usage: '[session]', description: 'Go on with another session', run: resume }),
  { name: 'model', usage: '[provider/id]', description: 'Change the model of this session', run: changeModel },
  { name: 'plan', description: 'Turn plan mode on or off', run: togglePlanMode },
  { name: 'compact', usage: '[focus]', description: 'Replace the older history by a summary', run: compact },
  givingWay({ name: 'context', description: 'Show what fills the context window', run: showContext }),
  givingWay({ name: 'attach', usage: '<images>', description: 'Put image files into the prompt', run: attach }),
  givingWay({
    name: 'permissions',
    usage: '[change]',
    description: 'Show or change the rules and the sandbox',
    run: permissions,
  }),
  givingWay({ name: 'mcp', description: 'Show the MCP servers', run: showServers }),
  givingWay({ name: 'jobs', usage: '[output|stop]', description: 'Show the jobs, agents and todo list', run: jobs }),
  givingWay({
    name: 'publish',
    usage: '[port|none]',
    description: 'Open a port of the sandbox to your browser',
    run: publish,
  }),
  givingWay({ name: 'rename', usage: '<title>', description: 'Give this session a title', run: rename }),
  givingWay({
    name: 'redo',
    description: 'Take back the last undo',
    run: ({ sessions, current }) => redo(sessions, current),
  }),
  { name: 'fork', usage: '[event]', description: 'Go on in a fork of this session', run: fork },
  { name: 'new', description: 'Start a new session', run: startSession },
  { name: 'sessions', usage: '[session]', description: 'The same as /resume', run: resume },
  givingWay({ name: 'remove', description: 'Remove a session', run: remove }),
  { name: 'why', usage: '<text>', description: 'Show where the model saw a text', run: showWhy },
  givingWay({
    name: 'whatif',
    usage: '<request> [parts]',
    description: 'Send a request again without some parts',
    run: whatIf,
  }),
  givingWay({
    name: 'bisect',
    usage: '<request> <pattern>',
    description: 'Find the lines that made the model do it',
    run: bisect,
  }),
  { name: 'cache', description: 'Show the cache’s hits and breaks', run: showCache },
  { name: 'cost', description: 'Show what this session has cost', run: showCost },
  { name: 'tree', description: 'Show its subagents', run: showTree },
  { name: 'output', usage: '<event>', description: 'Show all of a tool’s output', run: showOutput },
  { name: 'exit', description: 'Leave', run: (app) => app.leave() },
  givingWay({ name: 'export', usage: '[file]', description: 'Write this session to a file', run: exportSession }),
];

/** The commands that may go on in another session. */
export const SWITCHING_COMMANDS = ['clear', 'new', 'resume', 'sessions', 'fork', 'remove', 'undo', 'redo'];

const KEYS = [
  { label: 'Enter', hint: 'Send. While the agent works, this steers it' },
  { label: 'Ctrl-J, Alt-Enter, \\ Enter', hint: 'A new line' },
  { label: '↑ ↓', hint: 'Earlier prompts. ↑ first takes back a queued one' },
  { label: '@', hint: 'Find a path' },
  { label: '!', hint: 'Run a command of your own' },
  { label: 'Ctrl-_', hint: 'Put back the last word, line or paste that you deleted' },
  { label: 'Esc', hint: 'Stop the turn' },
  { label: 'Ctrl-C', hint: 'Clear the line, stop the turn, or leave' },
];

async function showHelp({ display, current }: TerminalApp): Promise<void> {
  const keys = [...KEYS, ...SHORTCUTS, ...OUTPUT_KEYS];
  const entries = [...(await current.commandOptions()), { label: '', hint: '' }, ...keys];
  display.print(table(entries.map(({ label, hint }) => [styled('cyan', `  ${label}`), hint])));
}

function attach(app: TerminalApp, typed: string): void {
  if (!typed) throw new Error('Name an image file, as in /attach @shot.png');

  // One path needs no quotes around its spaces.
  const paths = existsSync(app.current.resolvePath(typed)) ? [typed] : splitWords(typed);
  for (const path of paths) attachFile(app, app.current.resolvePath(path));
}
