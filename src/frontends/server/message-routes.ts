import { Hono } from 'hono';
import * as z from 'zod';
import { checkAttachments, checkInput } from '../../core/log/input.js';
import { hasErrorCode, VerbatimError } from '../../events/errors.js';
import type { OpenSessions } from '../open-sessions/open-sessions.js';
import { shellCommandIn } from '../views/prompt/shell-line.js';
import { describeSlip, loneCommandIn } from '../views/typed-commands.js';
import { expandHome } from './folders.js';
import { parseBody, pickedSettings } from './input.js';

/** How long the outcome of a message is kept for a page that sends the message again. */
const REMEMBERED_MS = 10 * 60_000;
const ASKED_AGAIN_WITHIN_MS = 20_000;

const optionalText = z.string().optional();
const envelope = {
  images: z.array(z.base64().transform((text) => Buffer.from(text, 'base64'))).default([]),
  /** Tells a message that is sent again, because the reply was lost, from a new one. */
  key: z.string().max(100).optional(),
  /** Whether a line that begins with `!` is a command. A script may pass on text that is not its own, so it must ask. */
  shell: z.boolean().default(false),
};

interface Message {
  text: string;
  images: Uint8Array[];
  shell: boolean;
}

/** Makes the routes below `/api/sessions` that take what the user says. */
export function messageRoutes(sessions: OpenSessions): Hono {
  const routes = new Hono();
  const deliveries = new Deliveries();

  routes.post('/', async (context) => {
    const shape = { ...pickedSettings, ...envelope, prompt: z.string(), cwd: optionalText };
    const { prompt, images, key, shell, cwd, ...chosen } = await parseBody(context, shape);

    const session = await deliveries.once(key, async () => {
      checkInput(prompt);
      await checkAttachments(images);
      const { id } = await sessions.start({ ...chosen, ...(cwd && { cwd: expandHome(cwd) }) });
      return deliverFirst(sessions, id, { text: prompt, images, shell });
    });
    return context.json({ session });
  });

  routes.post('/:session/input', async (context) => {
    const id = await sessions.resolveId(context.req.param('session'));
    const { key, ...message } = await parseBody(context, { ...envelope, text: z.string() });
    await deliveries.once(key, () => deliver(sessions, id, message));
    return context.json({ ok: true });
  });

  routes.post('/:session/resume-and-answer', async (context) => {
    const id = await sessions.resolveId(context.req.param('session'));
    const { answer, reason, ...asked } = await parseBody(context, {
      call: z.string(),
      text: z.string(),
      answer: z.string(),
      reason: optionalText,
    });
    sessions.questions.answer(await resumeUntilAsked(sessions, id, asked), answer, reason);
    return context.json({ ok: true });
  });
  return routes;
}

/** A first message that is refused must not leave an empty session in the list. */
async function deliverFirst(sessions: OpenSessions, id: string, message: Message): Promise<string> {
  try {
    return await deliver(sessions, id, message);
  } catch (error) {
    if (hasErrorCode(error, 'usage')) await sessions.remove(id);
    throw error;
  }
}

/** Runs a `!command`, or else sends the line. It gives the session's id. */
async function deliver(sessions: OpenSessions, id: string, { text, images, shell }: Message): Promise<string> {
  await refuseSlip(sessions, id, text);
  const command = shell && images.length === 0 ? shellCommandIn(text) : undefined;
  if (command) await sessions.runShell(id, command);
  else await sessions.sendLine(id, text, images);
  return id;
}

async function refuseSlip(sessions: OpenSessions, id: string, line: string): Promise<void> {
  const name = loneCommandIn(line);
  if (!name) return;

  const commands = await (await sessions.acquire(id)).commands();
  if (!commands.some((command) => command.name === name)) throw new VerbatimError('usage', describeSlip(name));
}

/** Opens a session that was cut off at an approval, and gives the question's id once the same is asked again. */
async function resumeUntilAsked(sessions: OpenSessions, id: string, asked: { call: string; text: string }) {
  const [last] = await sessions.feed.events(id, 1);
  await sessions.acquire(id);

  const updates = sessions.feed.follow(id, last?.seq ?? 0, AbortSignal.timeout(ASKED_AGAIN_WITHIN_MS));
  for await (const { presence } of updates) {
    const question = presence?.asks.find(({ call, text }) => call?.id === asked.call && text === asked.text);
    if (question) return question.id;
    if (presence && (presence.asks.length > 0 || !presence.canStop)) break;
  }
  throw new VerbatimError('not_found', 'The session has gone on, and that approval is no longer open.');
}

/** Remembers the messages that have arrived, so that one that arrives twice runs once. */
class Deliveries {
  readonly #byKey = new Map<string, Promise<string>>();

  once(key: string | undefined, send: () => Promise<string>): Promise<string> {
    if (key === undefined) return send();
    const earlier = this.#byKey.get(key);
    if (earlier) return earlier;

    const delivery = send();
    const forget = () => this.#byKey.delete(key);
    this.#byKey.set(key, delivery);
    delivery.then(() => setTimeout(forget, REMEMBERED_MS).unref(), forget);
    return delivery;
  }
}
