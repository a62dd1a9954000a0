import { indexedSession, listFamily } from '../core/log/catalog.js';
import { type LogServices, LogWriter } from '../core/log/log-writer.js';
import { CANCEL_ID_PREFIX, collectMail } from '../core/log/mailbox.js';
import { closingEvents, repairEvents } from '../core/turn/closing.js';
import { hasErrorCode } from '../events/errors.js';
import type { Data, Event } from '../events/vocabulary.js';
import { pendingItems } from '../projections/session/inbox.js';
import type { State } from '../projections/session/state.js';

/** The ids of the cancels that each writer has obeyed. A second look into the mailbox may still find them. */
const obeyedCancels = new WeakMap<LogWriter, Set<string>>();

/**
 * Stops a session and its descendants, and takes back what would start them again. A cancel travels as mail, so
 * that a kill cannot lose it. Gives false if a process has the session open, and will obey the cancel itself.
 */
export async function cancelSession(services: LogServices, session: string): Promise<boolean> {
  await services.store.post(session, { id: CANCEL_ID_PREFIX + services.ambient.id(), body: '{}' });
  try {
    await withoutAgent(services, session);
    return true;
  } catch (error) {
    if (hasErrorCode(error, 'session_in_use')) return false;
    throw error;
  }
}

/** Opens the log of a session that nobody runs, repairs it and takes its mail. `act` may log more before it closes. */
export async function withoutAgent(
  services: LogServices,
  session: string,
  act?: (log: LogWriter) => void,
  onEvent?: (event: Event) => void,
): Promise<State> {
  const log = await LogWriter.open(services, session);
  try {
    log.committed.subscribe(onEvent);
    // A child's turn is left for the cancel to end, since the news of a kill would wake its parent.
    if (!log.state.inbox.isChild) {
      for (const repair of repairEvents(log.state)) log.append(repair);
    }
    await collectFirstMail(services, log, endTurnAndObey);
    act?.(log);
  } finally {
    await log.close();
  }
  return log.state;
}

function endTurnAndObey(log: LogWriter, cancelId: string): boolean {
  if (log.state.turn) endWaitingWork(log, { status: 'cancelled' });
  return obeyCancel(log, cancelId);
}

/** Takes the mail that came while a session was closed. A cancel in it also ends the descendants of a dead owner. */
export async function collectFirstMail(services: LogServices, log: LogWriter, obey = obeyCancel): Promise<void> {
  const { store } = services;
  await collectMail(store, log, obey);
  if (!obeyedCancels.has(log)) return;

  const descendants = (await listFamily(store, log.lease.session)).slice(1);
  for (const id of descendants) {
    const descendant = await indexedSession(store, id);
    if (!descendant || descendant.foreign) continue;
    if (descendant.isBusy || descendant.hasMail) await cancelSession(services, id);
  }
  // Each child has reported its end. Left unread, that mail would keep the tree from ever being pruned.
  await collectMail(store, log, obey);
}

/** How the work of a session is stopped in the process that has it open. */
export interface LiveWork {
  /** Tells the turn to end, with all that runs beside it. Gives the inbox items that the turn answers. */
  stopTurn(): number[];
  /** Stops what runs between turns: children in the background, and the user's own commands. */
  stopBackground(): void;
}

/** Obeys a cancel as far as it can now, and says whether it is done. It is not while a turn has yet to end. */
export function obeyCancel(log: LogWriter, cancelId: string, work?: LiveWork): boolean {
  const obeyed = obeyedCancels.get(log) ?? new Set<string>();
  if (obeyed.has(cancelId)) return true;

  if (log.state.turn) {
    withdrawWaitingWork(log, work?.stopTurn() ?? []);
    return false;
  }
  work?.stopBackground();
  endWaitingWork(log, { status: 'cancelled' });
  withdrawWaitingWork(log, []);
  obeyedCancels.set(log, obeyed.add(cancelId));
  return true;
}

/** Ends the work that waits in a session which nobody is running, in a turn that asks no model. */
export function endWaitingWork(log: LogWriter, ending: Data<'turn/ended'>): void {
  const { inbox, summary } = log.state;
  if (!summary.isBusy && summary.ending !== 'interrupted') return;

  if (!log.state.turn) {
    const answers = pendingItems(inbox, 'followup').map(({ seq }) => seq);
    log.append({ type: 'turn/started', source: 'core', data: { answers } });
    for (const item of answers) log.append({ type: 'inbox/claimed', source: 'core', data: { item } });
  }
  for (const draft of closingEvents(log.state, ending)) log.append(draft);
}

/** Takes back whatever would start another turn: the wake-ups, and each follow-up that is not `underWay`. */
function withdrawWaitingWork(log: LogWriter, underWay: number[]): void {
  const { inbox } = log.state;
  for (const wakeup of [...inbox.wakeups.keys()]) {
    log.append({ type: 'wakeup/cancelled', source: 'user', data: { wakeup } });
  }
  for (const { seq } of pendingItems(inbox, 'followup')) {
    if (!underWay.includes(seq)) log.append({ type: 'inbox/dropped', source: 'user', data: { item: seq } });
  }
}
