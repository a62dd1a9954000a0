import { setTimeout } from 'node:timers/promises';
import { foldLog } from '../core/log/read-log.js';
import type { TurnOutcome, TurnResult, WaitingResult } from '../core/turn/open-turn.js';
import { parseAnswer } from '../delegation/output-parser.js';
import { textOf } from '../events/content.js';
import { toProblem } from '../events/errors.js';
import { NO_USAGE } from '../events/usage.js';
import type { Event } from '../events/vocabulary.js';
import type { State } from '../projections/session/state.js';
import { onlyWaits, waitingApprovals } from '../projections/session/waiting.js';
import type { RuntimeInternals } from '../runtime/runtime.js';
import type { Listing } from '../seams/store.js';
import type { Ticket } from './tasks.js';

const POLL_MS = 500;

interface WaitOptions {
  signal: AbortSignal;
  onResult(result: TurnOutcome, ticket: Ticket): void;
  onProgress(progress: { done: number; running: number }): void;
}

/** Waits for enqueued tasks, and returns their results in order. A result is null if the signal aborted before it came. */
export async function awaitResults(
  internals: RuntimeInternals,
  tickets: Ticket[],
  { signal, onResult, onProgress }: WaitOptions,
): Promise<(TurnOutcome | null)[]> {
  const results = new Map<Ticket, TurnOutcome>();
  const listPending = () => tickets.filter((ticket) => !results.has(ticket));

  while (!signal.aborted) {
    const running = await pollTickets(internals, listPending(), (result, ticket) => {
      results.set(ticket, result);
      onResult(result, ticket);
    });
    onProgress({ done: results.size, running });
    if (results.size === tickets.length) break;
    await setTimeout(POLL_MS);
  }
  return tickets.map((ticket) => results.get(ticket) ?? null);
}

/** Reports each ticket whose session is idle and has its result. Returns how many of the tickets are running. */
async function pollTickets(
  internals: RuntimeInternals,
  tickets: Ticket[],
  onResult: WaitOptions['onResult'],
): Promise<number> {
  const listings = await internals.services.store.list({ ids: tickets.map(({ session }) => session) });
  const listingsById = new Map(listings.map((listing) => [listing.id, listing]));

  let running = 0;
  for (const ticket of tickets) {
    const { session } = ticket;
    const listing = listingsById.get(session);
    if (!listing) {
      onResult(failedResult(session, { code: 'not_found', message: `Session ${session} has been removed.` }), ticket);
    } else if (isAtRest(listing)) {
      const result = await readResult(internals, ticket);
      if (result) onResult(result, ticket);
    } else if (listing.isOpen) {
      running++;
    }
  }
  return running;
}

/** A worker closes a session that only waits for approvals. */
function isAtRest({ summary, isOpen }: Listing): boolean {
  return !summary?.isBusy || (summary.isWaiting === true && !isOpen);
}

function waitingOutcome(state: State): Pick<WaitingResult, 'status' | 'approvals'> | undefined {
  return onlyWaits(state) ? { status: 'waiting', approvals: waitingApprovals(state) } : undefined;
}

/** Reads a ticket's result from its session's log. Returns undefined if there is none yet. */
async function readResult({ services, runtime }: RuntimeInternals, ticket: Ticket): Promise<TurnOutcome | undefined> {
  const { session } = ticket;
  const reader = new PromptReader(ticket.mail);
  try {
    const { state } = await foldLog(services.store, session, { visit: (event) => reader.visit(event) });
    const { claimedAt, reply } = reader;
    const ending = reader.ending ?? waitingOutcome(state);
    if (!ending) return undefined;

    const cost = claimedAt ? await runtime.cost(session, { since: new Date(claimedAt) }) : undefined;
    const result: TurnOutcome = { session, ...ending, ...reply, usage: cost?.total ?? { ...NO_USAGE } };
    return result.status === 'completed' ? await withOutput(result, state) : result;
  } catch (error) {
    const problem = toProblem(error);
    if (problem.code === 'damaged_log') return failedResult(session, problem);
    throw error;
  }
}

async function withOutput(result: TurnResult, { headers }: State): Promise<TurnResult> {
  const { outputSchema } = headers.configured?.data.settings ?? {};
  const parsed = outputSchema && (await parseAnswer(result.text, outputSchema));
  return parsed && 'output' in parsed ? { ...result, ...parsed } : result;
}

function failedResult(session: string, error: TurnResult['error']): TurnResult {
  return { session, status: 'failed', text: '', usage: { ...NO_USAGE }, error };
}

/**
 * Follows one prompt through a log, to the end of the first turn that finishes after the prompt is claimed.
 * A turn that a kill interrupted does not count, because the next turn carries it on.
 */
class PromptReader {
  claimedAt: string | undefined;
  reply: Pick<TurnResult, 'text' | 'truncated'> = { text: '' };
  ending: Pick<TurnResult, 'status' | 'error'> | undefined;
  readonly #mail: string;
  readonly #stepRequests = new Set<number>();
  #inboxItem: number | undefined;

  constructor(mail: string) {
    this.#mail = mail;
  }

  /** Returns true once the prompt has its ending, which stops the fold. */
  visit(event: Event): boolean {
    this.#followInbox(event);
    if (this.claimedAt) this.#followTurn(event);
    return this.ending !== undefined;
  }

  #followInbox({ type, data, seq, time }: Event): void {
    if (type === 'inbox/added' && data.mail === this.#mail) this.#inboxItem = seq;
    if (type === 'inbox/dropped' && data.item === this.#inboxItem) this.ending = { status: 'cancelled' };
    if (type === 'inbox/claimed' && data.item === this.#inboxItem) this.claimedAt = time;
  }

  #followTurn({ type, data }: Event): void {
    if (type === 'request/sent' && data.purpose === 'step') this.#stepRequests.add(data.n);
    if (type === 'assistant/message' && this.#stepRequests.has(data.request)) {
      this.reply = { text: textOf(data.content) };
      if (data.stop === 'length') this.reply.truncated = true;
    }
    if (type === 'turn/ended' && data.status !== 'interrupted') {
      this.ending = { status: data.status };
      if (data.error) this.ending.error = data.error;
    }
  }
}
