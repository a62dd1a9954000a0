import type { Mutex } from 'async-mutex';
import { fitAttachments } from '../../../core/log/input.js';
import { messageOf } from '../../../events/errors.js';
import { parseCommandLine } from '../../../session/command-line.js';
import type { PendingQuestion } from '../../views/chat/live.js';
import { shellCommandIn } from '../../views/prompt/shell-line.js';
import { describeSlip, loneCommandIn } from '../../views/typed-commands.js';
import type { TerminalApp } from '../app.js';
import { COMMANDS, SWITCHING_COMMANDS } from '../commands/commands.js';
import { answerQuestion } from '../output/answers.js';
import { indentText } from '../output/transcript.js';
import type { Display } from '../screen/display.js';
import type { Unfolded } from './attachments.js';
import { editorText } from './editor.js';
import { promptOf } from './input.js';

/** Acts on a line that the user has sent. A line that fails goes back into the prompt, so that it is not lost. */
export async function submitLine(app: TerminalApp, typed: string): Promise<void> {
  // Only a question that is on the screen can be answered.
  const { question, isOpening } = app.display.screen.getSnapshot().context;
  if (isOpening) await holdUntilOpen(app, typed);

  try {
    await inTurn(app.current.switching, typed, () => dispatchLine(app, typed, question));
  } catch (error) {
    app.display.printError(app.sessions.mask(messageOf(error)));
    restoreLine(app.display, typed);
  }
}

/** A line that follows `/clear` or the like is meant for the next session, and waits for it. */
async function inTurn(switching: Mutex, typed: string, dispatch: () => Promise<void>): Promise<void> {
  if (SWITCHING_COMMANDS.includes(parseCommandLine(typed)?.name ?? '')) return switching.runExclusive(dispatch);

  await switching.waitForUnlock();
  return dispatch();
}

/**
 * A line is a command, or else the answer to a question, or else a message to the agent. What the user sees decides,
 * so a folded paste that begins with `!` or `/` is no command.
 */
async function dispatchLine(app: TerminalApp, typed: string, question: PendingQuestion | undefined): Promise<void> {
  const { sessions, display, current } = app;
  if (!current.id) throw new Error('The session is not open yet.');

  const line = display.input.getSnapshot().context.attachments.unfold(typed);
  const shellCommand = typed.startsWith('!') && shellCommandIn(line.text);
  if (shellCommand) return sessions.runShell(current.id, shellCommand);

  const command = typed.startsWith('/') ? parseCommandLine(line.text) : undefined;
  const builtIn = command && (await findBuiltIn(app, command.name));
  if (builtIn) return builtIn.run(app, command.text);
  // The answer to a question may begin with a slash, as a path does.
  if (command && question?.kind !== 'question') return runPluginCommand(app, line);

  // An answer is only text, so a line with an image steers.
  const isAnswer = question && line.images.length === 0 && answerQuestion(app, question, line.text);
  if (!isAnswer) await sessions.sendMessage(current.id, line.text, line.images);
}

/** The line is printed, so that it is not lost if the session fails to open. */
function holdUntilOpen({ display, current }: TerminalApp, typed: string): Promise<void> {
  const { text } = display.input.getSnapshot().context.attachments.unfold(typed);
  display.printNote(`This is sent once the session is open: ${text}`);
  return current.untilOpen();
}

async function findBuiltIn({ current }: TerminalApp, name: string) {
  const builtIn = COMMANDS.find((command) => command.name === name);
  const isDisplaced = builtIn?.givesWay && (await current.hasPluginCommand(name));
  return isDisplaced ? undefined : builtIn;
}

/** A line that names no command is a prompt, unless it is a name alone. */
async function runPluginCommand({ sessions, display, current }: TerminalApp, { text, images }: Unfolded) {
  const session = await sessions.acquire(current.id);
  const outcome = await session.runCommand(text, current.commandSignal);
  const name = loneCommandIn(text);
  if (!outcome && name) throw new Error(describeSlip(name));

  if (!outcome) await sessions.sendMessage(session.id, text, images);
  else if (!('output' in outcome)) await session.deliver(outcome, await fitAttachments(images));
  else if (outcome.output) display.print([indentText(sessions.mask(outcome.output))]);
}

/** If the user has begun to type something else, the line stays in the history. */
function restoreLine(display: Display, typed: string): void {
  const { input } = display;
  if (editorText(promptOf(input.getSnapshot().context))) display.printNote('↑ brings back the line that failed.');
  else input.trigger.returned({ text: typed });
}
