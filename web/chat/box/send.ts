import { post } from '../../data/api.js';
import type { Message } from './unsent.js';

const ATTEMPTS = 3;
const PAUSE_MS = 300;
/** A message needs a text, so this stands beside images that are sent with none. */
const CAPTION = 'Look at this.';

/** The last message that may have arrived though no reply came. If the user sends it again, it keeps its key. */
let unconfirmed: { content: string; key: string } | undefined;

/**
 * Posts a message, with its text in the field that `toBody` chooses. A failed attempt is repeated, since it may be only
 * the reply that was lost. The server knows a repeat by its key, and runs the message once.
 */
export async function postMessage<T>(path: string, message: Message, toBody: (text: string) => object): Promise<T> {
  const text = message.text.trim() ? message.text : CAPTION;
  const images = await Promise.all(message.images.map(toBase64));
  const body = { ...toBody(text), images, shell: true };
  const content = JSON.stringify({ path, body });
  const key = unconfirmed?.content === content ? unconfirmed.key : crypto.randomUUID();

  unconfirmed = { content, key };
  const reply = await postUntilAnswered<T>(path, { ...body, key }, ATTEMPTS);
  unconfirmed = undefined;
  return reply;
}

async function postUntilAnswered<T>(path: string, body: object, attempts: number): Promise<T> {
  try {
    return await post<T>(path, body);
  } catch (error) {
    if (!isLostReply(error) || attempts === 1) throw error;
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    return postUntilAnswered(path, body, attempts - 1);
  }
}

/** `fetch` fails with a `TypeError` when the connection does. */
const isLostReply = (error: unknown) =>
  error instanceof TypeError || (error instanceof Error && error.cause instanceof TypeError);

function toBase64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^[^,]*,/, ''));
    reader.onerror = () => reject(new Error(`${file.name} can no longer be read. Attach it again.`));
    reader.readAsDataURL(file);
  });
}
