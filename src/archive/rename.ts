import { setTimeout } from 'node:timers/promises';
import { indexedSession } from '../core/log/catalog.js';
import { type LogServices, LogWriter } from '../core/log/log-writer.js';
import { collectRenames, RENAME_ID_PREFIX } from '../core/log/mailbox.js';
import { hasErrorCode, VerbatimError } from '../events/errors.js';

const MAX_TITLE_CHARACTERS = 200;
const SPACES_AND_CONTROLS = /[\s\p{Cc}]+/gu;
const VISIBLE = /[^\s\p{Default_Ignorable_Code_Point}]/u;

/** How long the process that has the session open is given to take the title. */
const WAIT_MS = 10_000;
const POLL_MS = 50;

/** A session, and the title that it has now. */
export interface Renamed {
  session: string;
  title: string;
}

/** Gives a session a title. That travels as mail, so it also reaches a session that some process has open. */
export async function renameSession(services: LogServices, session: string, wanted: string): Promise<Renamed> {
  const { store, secrets, ambient } = services;
  const title = secrets.mask(toTitle(wanted));
  const id = RENAME_ID_PREFIX + ambient.id();
  await store.post(session, { id, body: JSON.stringify({ title }) });

  try {
    await untilObeyed(services, session, id);
  } catch (error) {
    await store.discard(session, [id]);
    throw error;
  }
  return { session, title };
}

function toTitle(text: string): string {
  const title = typeof text === 'string' ? text.replace(SPACES_AND_CONTROLS, ' ').trim().toWellFormed() : '';
  if (!VISIBLE.test(title)) throw new VerbatimError('usage', 'The title is empty.');
  if ([...title].length > MAX_TITLE_CHARACTERS) {
    throw new VerbatimError('usage', `A title can have up to ${MAX_TITLE_CHARACTERS} characters.`);
  }
  return title;
}

async function untilObeyed(services: LogServices, session: string, mailId: string): Promise<void> {
  const isWaiting = async () => (await services.store.mailbox(session)).some(({ id }) => id === mailId);
  const deadline = Date.now() + WAIT_MS;
  while (await isWaiting()) {
    try {
      return await obeyAsOwner(services, session);
    } catch (error) {
      if (!hasErrorCode(error, 'session_in_use') || Date.now() > deadline) throw error;
    }
    await setTimeout(POLL_MS);
  }
}

async function obeyAsOwner(services: LogServices, session: string): Promise<void> {
  const { store, ambient } = services;
  // The session keeps its time. Otherwise it would become `last`, and the one that `--continue` goes on with.
  const indexed = await indexedSession(store, session);
  const now = () => (indexed ? Date.parse(indexed.updatedAt) : ambient.now());

  const log = await LogWriter.open({ ...services, ambient: { ...ambient, now } }, session);
  try {
    await collectRenames(store, log);
  } finally {
    await log.close();
  }
}
