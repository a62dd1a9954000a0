import type { Undo } from '../../changes/undo.js';
import { messageOf, VerbatimError } from '../../events/errors.js';
import { originOfUnusedFork, type StandingUndo, undoToTakeBack } from '../../projections/questions/redo.js';
import type { Runtime } from '../../runtime/interface.js';
import type { Presence } from '../views/chat/live.js';
import { describeProblem, type PromptSummary, type RestorePlan, type Target } from '../views/files/going-back.js';
import { oneLine } from '../views/text.js';

const MAX_TITLE_WIDTH = 200;

const IS_AT_WORK = 'A turn is running. Wait for it to end, or stop it, and then go back.';
const IS_HELD = 'Another process has this session open, so only that process can restore its files.';
const WAS_CUT_OFF = 'An earlier undo was cut off. These are its files, and going back may restore others too.';
const HAS_NEW_CONFLICT = 'Nothing was changed, because a file has a conflict now that it did not have before.';
const NOTHING_TO_REDO = 'This session has no undo to take back.';

/** What going back needs of the open sessions. */
interface Holder {
  readPresence(session: string): Promise<Presence>;
  /** Runs work while this process neither opens nor closes the session. */
  runExclusive<T>(session: string, work: () => Promise<T>): Promise<T>;
  mask(text: string): string;
}

/** What the user has decided, after seeing the plan. */
export interface RewindChoice {
  /** The `seq` of the prompt. */
  prompt: number;
  target: Target;
  /** The files in which the user has agreed to discard an edit from outside. */
  discard?: string[];
}

/** Where the user is after going back. */
export interface RewindResult {
  session: string;
  /** The text of the prompt. */
  prompt: string;
  restoredFiles: number;
}

/** Goes back to before a prompt in two steps: a plan for the user to see, and then what the user has chosen. */
export class Rewinds {
  readonly #runtime: Runtime;
  readonly #holder: Holder;

  constructor(runtime: Runtime, holder: Holder) {
    this.#runtime = runtime;
    this.#holder = holder;
  }

  /** Lists the prompts that one can go back to, the latest first. */
  async prompts(session: string): Promise<PromptSummary[]> {
    const prompts = await this.#runtime.prompts(session);
    return prompts.toReversed().map(({ seq, before, time, text, files }) => {
      const title = oneLine(text, MAX_TITLE_WIDTH) || 'A prompt without text';
      return { seq, before, time, title, changedFiles: files.length };
    });
  }

  /** Fails while this process runs a turn of the session, or one of its agents. */
  async checkIdle(session: string): Promise<void> {
    const { holder, canStop } = await this.#holder.readPresence(session);
    if (holder === 'this' && canStop) throw new VerbatimError('session_in_use', IS_AT_WORK);
  }

  /** Says what going back would do to the files, and changes none. */
  plan(session: string, prompt: number): Promise<RestorePlan> {
    return this.#holder.runExclusive(session, async () => {
      await this.checkIdle(session);
      return this.#plan(session, prompt).catch((error) => {
        // The conversation can go back all the same.
        return { ...toPlan(), refusal: this.#holder.mask(messageOf(error)) };
      });
    });
  }

  /** Goes back. With a conflict that the user has not agreed to, it fails and changes nothing. */
  apply(session: string, { prompt, target, discard = [] }: RewindChoice): Promise<RewindResult> {
    return this.#holder.runExclusive(session, async () => {
      await this.checkIdle(session);
      const overlapping = target === 'conversation' ? [] : (await this.#plan(session, prompt)).overlapping;
      const force = overlapping.length > 0 && overlapping.every((path) => discard.includes(path));

      const rewind = await this.#runtime.rewind(session, prompt, { what: target, force });
      if (rewind.undo?.conflicts.length) throw new VerbatimError('unavailable', HAS_NEW_CONFLICT);
      return { session: rewind.session, prompt: rewind.prompt.text, restoredFiles: rewind.undo?.restored.length ?? 0 };
    });
  }

  async canRedo(session: string): Promise<boolean> {
    return (await this.#findUndo(session)) !== undefined;
  }

  /** Takes back the last undo, and gives the session to go on in. With a conflict, it fails and changes nothing. */
  async redo(current: string): Promise<{ session: string }> {
    await this.checkIdle(current);
    const undo = await this.#findUndo(current);
    if (!undo) throw new VerbatimError('not_found', NOTHING_TO_REDO);

    const { session, seq } = undo;
    const redo = () => this.#runtime.undo(session, { to: seq - 1 });
    const { conflictReasons } = await this.#holder.runExclusive(session, redo);
    if (conflictReasons.length === 0) return { session };
    throw new VerbatimError('unavailable', `Nothing was changed: ${conflictReasons.map(describeProblem).join('; ')}.`);
  }

  /** Where the conversation went back with the files, the user is in a fork, and the undo is in its origin. */
  async #findUndo(session: string): Promise<StandingUndo | undefined> {
    const events = await this.#runtime.log(session);
    const origin = originOfUnusedFork(events);
    const ofOrigin = origin && undoToTakeBack(origin.session, await this.#runtime.log(origin.session));
    return ofOrigin && ofOrigin.to === origin.seq ? ofOrigin : undoToTakeBack(session, events);
  }

  /** The dry run is forced, because only then does it list the other files beside those that overlap. */
  async #plan(session: string, prompt: number): Promise<RestorePlan> {
    const { holder } = await this.#holder.readPresence(session);
    if (holder === 'other') throw new VerbatimError('session_in_use', IS_HELD);

    const { undo } = await this.#runtime.rewind(session, prompt, { what: 'files', dryRun: true, force: true });
    return toPlan(undo);
  }
}

function toPlan(undo: Partial<Undo> = {}): RestorePlan {
  const { restored = [], forced = [], conflictReasons = [], skipped = [], warnings = [], finished } = undo;
  const allWarnings = finished ? [WAS_CUT_OFF, ...warnings] : warnings;
  return { restored, overlapping: forced, blocked: conflictReasons, skipped, warnings: allWarnings };
}
