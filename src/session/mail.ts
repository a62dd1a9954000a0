import type { SessionControls } from '../actors/session.js';
import type { LogServices, LogWriter } from '../core/log/log-writer.js';
import { collectMail } from '../core/log/mailbox.js';
import { deliverDueWakeups } from '../core/log/wakeups.js';
import { type LiveWork, obeyCancel } from '../delegation/cancel.js';
import type { TurnQueue } from './turn-queue.js';

interface Recipient {
  log: LogWriter;
  turns: TurnQueue;
  controls: SessionControls;
}

/** Moves an open session's mail and its due wake-ups into its inbox, and wakes the agent if there were any. */
export async function collectSessionMail({ store, ambient }: LogServices, recipient: Recipient): Promise<void> {
  const { log, controls } = recipient;
  const work: LiveWork = { stopTurn: () => stopTurn(recipient), stopBackground: controls.cancel };
  const hasMail = await collectMail(store, log, (_, cancelId) => obeyCancel(log, cancelId, work));
  if (!controls.isOpen()) return;

  const hasWakeups = deliverDueWakeups(log, ambient.now());
  if (hasMail || hasWakeups) controls.wake();
}

/** Obeys a cancel that came by mail. Gives the inbox items that the running turn answers. */
function stopTurn({ turns, controls }: Recipient): number[] {
  const underWay = turns.running?.answers ?? [];
  turns.withdrawAll(underWay);
  // The other prompts must be withdrawn before this turn ends, or the next turn would begin.
  queueMicrotask(controls.cancel);
  return underWay;
}
