import { findSession } from '../../core/log/catalog.js';
import { checkInput } from '../../core/log/input.js';
import { type InputKind, postMail } from '../../core/log/mailbox.js';
import { VerbatimError } from '../../events/errors.js';
import type { SessionServices } from '../../session/services.js';
import { learnKeys } from '../learn-keys.js';

const KINDS: InputKind[] = ['followup', 'steer', 'context'];
const MAIL_ID = /^[\w.:-]{1,200}$/;

/** Leaves input in a session's mailbox, without opening the session. */
export async function sendMail(
  services: SessionServices,
  session: string,
  text: string,
  { kind = 'followup', id = services.ambient.id() }: { kind?: InputKind; id?: string } = {},
): Promise<void> {
  checkInput(text);
  if (!KINDS.includes(kind) || !MAIL_ID.test(id)) {
    const rule = 'Mail has the kind followup, steer or context, and an id of letters, digits and "_.:-".';
    throw new VerbatimError('usage', rule);
  }

  // Mail can be sent before any session has made the keys known, and must be masked too.
  await learnKeys(services);

  await postMail(services, await findSession(services.store, session), id, kind, text);
}
