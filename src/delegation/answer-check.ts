import type * as z from 'zod';
import { endingFor } from '../actors/ending.js';
import type { LogWriter } from '../core/log/log-writer.js';
import { findNonAnswer } from '../core/repairs/non-answers.js';
import { textParts } from '../events/content.js';
import type { Ending } from '../seams/loop.js';
import { type ParsedAnswer, parseAnswer } from './output-parser.js';

/** How often in one turn an answer that does not match is sent back. */
const MAX_CORRECTIONS = 2;
const CUT_OFF = { mismatch: 'The output limit cut the answer off, so it must be shorter.' };

/** Holds a session's answers to its output schema, if it has one. */
export class AnswerCheck {
  readonly #log: LogWriter;
  readonly #output: z.ZodType | undefined;
  #corrections = 0;
  /** The turn's last answer is parsed only once, because a schema's refinements and transforms are the user's code. */
  #last: { answer: string; parsed: ParsedAnswer } | undefined;

  constructor(log: LogWriter, output: z.ZodType | undefined) {
    this.#log = log;
    this.#output = output;
  }

  /** A new turn has all its corrections again. */
  reset(): void {
    this.#corrections = 0;
    this.#last = undefined;
  }

  /** Tells the model what is wrong with its answer, if anything is and corrections are left. */
  async askForCorrection(signal: AbortSignal): Promise<void> {
    // A reply that is no answer at all has a repair of its own.
    if (findNonAnswer(this.#log.state)) return;

    const parsed = await this.#parse();
    if (!parsed || 'output' in parsed || this.#corrections >= MAX_CORRECTIONS || signal.aborted) return;

    this.#corrections++;
    const content = textParts(`<context>\n${parsed.mismatch} Give it again.\n</context>`);
    this.#log.append({ type: 'inbox/added', source: 'core', data: { kind: 'steer', content } });
  }

  /** A turn whose last answer does not match has failed. One whose answer matches has that as its output. */
  async checkEnding(ending: Ending): Promise<{ ending: Ending; output?: unknown }> {
    const parsed = ending.status === 'completed' ? await this.#parse() : undefined;
    if (parsed && 'mismatch' in parsed)
      return { ending: endingFor({ code: 'output_schema', message: parsed.mismatch }) };
    return { ending, ...parsed };
  }

  async #parse(): Promise<ParsedAnswer | undefined> {
    const { headers, turn } = this.#log.state;
    const outputSchema = headers.configured?.data.settings.outputSchema;
    const answer = turn?.answer;
    if (!outputSchema || answer === undefined) return undefined;

    if (this.#last?.answer !== answer) {
      this.#last = { answer, parsed: await parseAnswer(answer, outputSchema, this.#output) };
    }
    const { parsed } = this.#last;
    return 'mismatch' in parsed && turn?.reply?.data.stop === 'length' ? CUT_OFF : parsed;
  }
}
