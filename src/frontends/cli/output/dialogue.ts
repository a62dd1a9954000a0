import { openSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { isatty, ReadStream } from 'node:tty';
import { Mutex } from 'async-mutex';
import type { User } from '../../../seams/user.js';
import { answerChoices, describeSaving, typedAnswer, typedRefusal } from '../../views/chat/answers.js';
import { asQuotation } from '../../views/reports/approvals.js';
import { escapeControls, oneLine } from '../../views/text.js';

/** How long input is thrown away before a question. What was typed earlier is no answer to it. */
const DRAIN_MS = 50;
const MAX_REASON_WIDTH = 300;

export const isYes = (answer: string): boolean => /^(y|yes)$/i.test(answer);

/** Asks the user questions on the terminal, one at a time. */
export class Dialogue implements User {
  readonly askAbout: User['askAbout'] = ['hosts', 'agents'];
  readonly #mutex = new Mutex();
  readonly #setProgressPaused: (isPaused: boolean) => void;

  /** Gives a dialogue if someone is there, which is when stdin and stderr are a terminal. */
  static open(setProgressPaused: (isPaused: boolean) => void = () => {}): Dialogue | undefined {
    return isatty(0) && isatty(2) ? new Dialogue(setProgressPaused) : undefined;
  }

  private constructor(setProgressPaused: (isPaused: boolean) => void) {
    this.#setProgressPaused = setProgressPaused;
  }

  readonly onApproval: User['onApproval'] = async ({ session, title, justification, answers, rule, signal }) => {
    const lines = [`Session ${session} asks for approval:`, asQuotation(title)];
    if (justification) lines.push(`  Its reason: ${oneLine(justification, MAX_REASON_WIDTH)}`);
    if (answers?.includes('always')) lines.push(`  ${oneLine(describeSaving(rule))}`);

    const allowing = answerChoices(answers).filter(({ answer }) => answer !== 'refuse');
    const hints = allowing.map(({ key, hint }) => `[${key}] ${hint}`);
    const typed = await this.ask(lines, `Allow? ${hints.join(', ')}, [N] no: `, signal);
    const reason = typedRefusal(typed);
    return reason ? { answer: 'refuse', reason } : (typedAnswer(typed, answers) ?? 'refuse');
  };

  readonly onQuestion: User['onQuestion'] = async ({ question, options = [], signal }) => {
    const numbered = options.map((option, index) => `  ${index + 1}. ${oneLine(option)}`);
    const answer = await this.ask(['The agent asks:', asQuotation(question), ...numbered], 'Your answer: ', signal);
    return options[Number(answer) - 1] ?? answer;
  };

  /** Shows the lines and reads one line. Gives the empty text for a cancel or the end of input. */
  ask(lines: string[], prompt: string, signal: AbortSignal): Promise<string> {
    return this.#mutex.runExclusive(async () => {
      if (signal.aborted) return '';
      this.#setProgressPaused(true);
      try {
        return await askOnTerminal(`${escapeControls(lines.join('\n'))}\n${prompt}`, signal);
      } finally {
        this.#setProgressPaused(false);
      }
    });
  }
}

async function askOnTerminal(question: string, signal: AbortSignal): Promise<string> {
  // Standard input may have ended with the prompt. The terminal does the editing, and turns Ctrl-C into a signal.
  const input = new ReadStream(openSync('/dev/tty', 'r'));
  try {
    input.resume();
    await setTimeout(DRAIN_MS);

    const { createInterface } = process.getBuiltinModule('node:readline/promises');
    const reader = createInterface({ input, terminal: false });
    process.stderr.write(question);
    const endOfInput = new Promise<string>((resolve) => reader.once('close', () => resolve('')));
    const answer = await Promise.race([endOfInput, reader.question('', { signal }).catch(() => '')]);
    return answer.trim();
  } finally {
    input.destroy();
  }
}
