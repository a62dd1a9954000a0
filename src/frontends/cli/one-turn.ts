import type { Prompting } from '../../core/log/input.js';
import type { TurnOutcome } from '../../core/turn/open-turn.js';
import { hasErrorCode, VerbatimError } from '../../events/errors.js';
import { counted } from '../../events/texts.js';
import type { Event } from '../../events/vocabulary.js';
import { type SessionMethods, sessionMethods } from '../../runtime/methods/session-methods.js';
import type { SessionOptions } from '../../session/options.js';
import { describeCost, describeTokens } from '../views/describe.js';
import { describeApproval } from '../views/reports/approvals.js';
import type { JsonFlag } from './arguments.js';
import { INTERRUPTED, onInterrupt } from './interrupt.js';
import { ChangeTally } from './output/change-tally.js';
import { Dialogue, isYes } from './output/dialogue.js';
import { showProgress } from './output/progress.js';
import { errorLine, print, printJson, report } from './output/terminal.js';
import { type TurnFlags, withResets } from './setting-flags.js';
import { withSessionRunner } from './with-session-runner.js';

export type OneTurnFlags = TurnFlags & JsonFlag & { events?: boolean };

type TakeTurn = (runtime: SessionMethods, options: SessionOptions & Prompting) => Promise<TurnOutcome>;

/** The exit code of a command that leaves a session waiting for an approval. */
export const WAITING = 3;

const EXIT_CODES = { completed: 0, failed: 1, limit: 1, waiting: WAITING, cancelled: INTERRUPTED };

/** A session that is resumed as it is would reach these limits again at once. */
const LASTING_LIMITS = ['context_overflow', 'max_cost'];

const HOW_TO_ANSWER = 'Answer with: verbatim answer <approval> once|session|refuse';

/** What `run`, `resume` and `compact` share: takes a turn with progress and questions, and prints its result. */
export async function runOneTurn(flags: OneTurnFlags, takeTurn: TakeTurn): Promise<number> {
  const { json, events, durability, ...sessionOptions } = withResets(flags);
  const signal = onInterrupt();
  const progress = events ? undefined : showProgress(process.stderr);
  const dialogue = Dialogue.open(progress?.setPaused);
  const tally = new ChangeTally();
  const showEvent = progress?.listeners.onEvent ?? printJson;
  const options = {
    ...sessionOptions,
    ...progress?.listeners,
    onEvent(event: Event) {
      tally.note(event);
      showEvent(event);
    },
    signal,
    onApproval: flags.waitForApproval ? undefined : dialogue?.onApproval,
    askAbout: dialogue?.askAbout,
    onQuestion: dialogue?.onQuestion,
  };

  const runtimeOptions = { durability, otherSetupsByDefault: true };
  const { result, changed } = await withSessionRunner(runtimeOptions, async (runner) => {
    const runtime = sessionMethods(runner.open);
    const result = await takeTurn(runtime, options).catch(async (error) => {
      if (!dialogue || !isSandboxUnavailable(error)) throw error;
      await confirmUnconfined(dialogue, error, signal);
      return takeTurn(runtime, { ...options, sandbox: 'off' });
    });
    return { result, changed: await tally.describe(runner.liveStore()) };
  });

  showResult(result, changed, { json, events });
  return EXIT_CODES[result.status];
}

/** `changed` sums up the changes to files, if there are any. */
function showResult(
  result: TurnOutcome,
  changed: string | undefined,
  { json, events }: Pick<OneTurnFlags, 'json' | 'events'>,
): void {
  const isCompleted = result.status === 'completed';
  if (json) printJson(result);
  else if (!events && isCompleted && result.text) print(result.text.replace(/\n$/, ''));

  // What went wrong is the last line, where people and scripts look for it.
  const lines = isCompleted ? [!json && closingLine(result), changed] : [changed, closingLine(result)];
  for (const line of lines) if (line) report(line);
}

/** Says whether a session could not open because no sandbox works on this machine. */
export function isSandboxUnavailable(error: unknown): error is VerbatimError {
  return hasErrorCode(error, 'sandbox_unavailable');
}

async function confirmUnconfined(dialogue: Dialogue, cause: VerbatimError, signal: AbortSignal): Promise<void> {
  const answer = await dialogue.ask([cause.message], 'Run this session unconfined? [y/N] ', signal);
  if (!isYes(answer)) throw new VerbatimError(cause.code, 'Nothing was run.');
}

function closingLine(result: TurnOutcome): string {
  if (result.status === 'waiting') return [...result.approvals.map(describeApproval), HOW_TO_ANSWER].join('\n');

  const { session, status, error, usage, truncated } = result;
  const howToResume = `Go on with: verbatim run --resume ${session}`;
  if (status === 'cancelled') return `Cancelled. ${howToResume}`;
  if (error) {
    const canGoOn = status === 'limit' && !LASTING_LIMITS.includes(error.code);
    return canGoOn ? `${errorLine(error)} ${howToResume}` : errorLine(error);
  }

  const spent = `${counted(usage.requests, 'request')}, ${describeTokens(usage)}, ${describeCost(usage.usd)}`;
  return `Session ${session}: ${spent}.${truncated ? ' The output limit cut the answer short.' : ''}`;
}
