import { textParts } from '../../events/content.js';
import { VerbatimError } from '../../events/errors.js';
import { wellFormedJson } from '../../events/json.js';
import type { Data } from '../../events/vocabulary.js';
import { waitingQuestions } from '../../projections/session/waiting.js';
import type { Store } from '../../seams/store.js';
import type { LogServices, LogWriter } from './log-writer.js';

/** When input is taken: a follow-up at the next turn, steering and context at the next step. Context wakes nobody. */
export type InputKind = 'followup' | 'steer' | 'context';

/** The id of a message that cancels a session begins with this. */
export const CANCEL_ID_PREFIX = 'cancel/';

/** The id of a message that brings a task to the workers begins with this. */
export const TASK_ID_PREFIX = 'task/';

/** The id of a message that renames a session begins with this. */
export const RENAME_ID_PREFIX = 'rename/';

/** The id of a message that answers an approval begins with this. */
export const ANSWER_ID_PREFIX = 'answer/';

/** Such messages are obeyed, and never enter the inbox. */
const ORDER_PREFIXES = [CANCEL_ID_PREFIX, RENAME_ID_PREFIX, ANSWER_ID_PREFIX];

/** Leaves input in a session's mailbox. That needs no lease, so another process may own the session. */
export async function postMail(
  { store, secrets }: Pick<LogServices, 'store' | 'secrets'>,
  session: string,
  id: string,
  kind: InputKind,
  text: string,
) {
  const body = wellFormedJson(secrets.stringify({ kind, content: textParts(text) }));
  await store.post(session, { id, body });
  // A store drops the mail of a session that is gone.
  if (!(await store.head(session))) throw new VerbatimError('not_found', `Session ${session} has just been removed.`);
}

/**
 * Moves waiting mail into the inbox, and says whether there was any. The writer removes each message as it logs it.
 * A cancel stays, and holds back later mail, until `obeyCancel` returns true for it. So a kill cannot lose a cancel.
 */
export async function collectMail(
  store: Store,
  log: LogWriter,
  obeyCancel: (log: LogWriter, cancel: string) => boolean,
): Promise<boolean> {
  const { session } = log.lease;
  const waiting = await store.mailbox(session);

  const toDiscard: string[] = [];
  for (const { id, body } of waiting) {
    if (id.startsWith(CANCEL_ID_PREFIX) && !obeyCancel(log, id)) break;
    obeyAtOnce(log, id, body);

    if (isNewInput(log, id)) deliver(log, id, body);
    else toDiscard.push(id);
  }

  if (toDiscard.length > 0) {
    // The events that these messages led to may be only staged.
    await log.commit();
    await store.discard(session, toDiscard);
  }
  return waiting.length > toDiscard.length;
}

function obeyAtOnce(log: LogWriter, id: string, body: string): void {
  if (id.startsWith(RENAME_ID_PREFIX)) rename(log, body);
  if (id.startsWith(ANSWER_ID_PREFIX)) answer(log, body);
}

function isNewInput({ state }: LogWriter, id: string): boolean {
  return !ORDER_PREFIXES.some((prefix) => id.startsWith(prefix)) && !state.inbox.delivered.has(id);
}

/** Obeys only the renames in the mailbox, for a writer that runs no agent. */
export async function collectRenames(store: Store, log: LogWriter): Promise<void> {
  const { session } = log.lease;
  const renames = (await store.mailbox(session)).filter(({ id }) => id.startsWith(RENAME_ID_PREFIX));
  if (renames.length === 0) return;

  for (const { body } of renames) rename(log, body);
  await log.commit();
  await store.discard(
    session,
    renames.map(({ id }) => id),
  );
}

/** A rename may be read twice before it is discarded. */
function rename(log: LogWriter, body: string): void {
  const data: Data<'session/renamed'> = JSON.parse(body);
  if (data.title !== log.state.summary.title) log.append({ type: 'session/renamed', source: 'user', data });
}

/** Only the first answer to a question counts. Whoever has sent another learns that from the log. */
function answer(log: LogWriter, body: string): void {
  const data: Data<'approval/answered'> = JSON.parse(body);
  const isWaiting = waitingQuestions(log.state).some(({ seq }) => seq === data.request);
  if (isWaiting) log.append({ type: 'approval/answered', source: 'user', data });
}

function deliver(log: LogWriter, id: string, body: string): void {
  const data: Data<'inbox/added'> = { ...JSON.parse(body), mail: id };
  log.append({ type: 'inbox/added', source: data.from ? 'model' : 'user', data });
}
