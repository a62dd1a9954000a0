import { messageOf } from '../../../events/errors.js';
import { parseCommandLine } from '../../../session/command-line.js';
import { COMMANDS, type TerminalApp } from '../commands/commands.js';
import { answerQuestion } from '../output/answers.js';
import { indentText } from '../output/transcript.js';
import type { Display } from '../screen/display.js';
import { editorText, editorWith } from './editor.js';

/** A word such as `/etc/hosts` is no attempt at a command. */
const COMMAND_LIKE = /^[\w.:-]+$/;

/** Acts on a line that the user has sent. A line that fails goes back into the prompt, so that it is not lost. */
export async function submitLine(app: TerminalApp, line: string): Promise<void> {
  try {
    await dispatchLine(app, line);
  } catch (error) {
    app.display.printError(app.sessions.mask(messageOf(error)));
    restoreLine(app.display, line);
  }
}

/** A line is a command, or else the answer to a question, or else a message to the agent. */
async function dispatchLine(app: TerminalApp, line: string): Promise<void> {
  const { sessions, display, current } = app;
  if (!current.id) throw new Error('The session is not open yet.');

  // Only a question that is on the screen can be answered.
  const { question } = display.screen.getSnapshot().context;

  const { name, text = '' } = parseCommandLine(line) ?? {};
  const builtIn = COMMANDS.find((command) => command.name === name);
  const isDisplaced = builtIn?.givesWay && (await current.hasPluginCommand(builtIn.name));
  if (builtIn && !isDisplaced) return builtIn.run(app, text);
  // The answer to a question may begin with a slash, as a path does.
  if (name && question?.kind !== 'question') return runPluginCommand(app, line);

  const isAnswer = question && answerQuestion(app, question, line);
  if (!isAnswer) await sessions.sendMessage(current.id, line);
}

/** A line that names no command is a prompt. But a name alone is more likely a slip, which should cost no request. */
async function runPluginCommand({ sessions, display, current }: TerminalApp, line: string): Promise<void> {
  const session = await sessions.acquire(current.id);
  const outcome = await session.runCommand(line, current.commandSignal);
  if (!outcome && COMMAND_LIKE.test(line.trim().slice(1))) {
    throw new Error(`There is no command ${line.trim()}. /help lists them, and a space before it makes it a prompt.`);
  }

  if (!outcome) await sessions.sendMessage(session.id, line);
  else if (!('output' in outcome)) await session.deliver(outcome);
  else if (outcome.output) display.print([indentText(sessions.mask(outcome.output))]);
}

/** The line is put back only if the user has not begun to type something else. */
function restoreLine({ input }: Display, line: string): void {
  const { editor, form } = input.getSnapshot().context;
  if (form || editorText(editor)) return;
  input.trigger.set({ change: { editor: editorWith(line), selected: undefined } });
}
