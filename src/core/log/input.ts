import { createReadStream } from 'node:fs';
import { messageOf, VerbatimError } from '../../events/errors.js';
import { checkImage } from '../../platform/images/check.js';
import { type FittedImage, fitImages, type NamedImage } from '../../platform/images/fit.js';
import { MAX_FILE_BYTES } from '../../platform/images/limits.js';

/** The size of the largest prompt. */
export const MAX_INPUT_BYTES = 8 * 2 ** 20;

const MAX_ATTACHMENTS = 20;

/** What can go with a prompt. */
export interface Prompting {
  signal?: AbortSignal;
  /** Images to show with the prompt: the paths of files, or their bytes. */
  attach?: (string | Uint8Array)[];
  /** Take `/name arguments` for the slash command of that name. A prompt that names none stays a prompt. */
  commands?: boolean;
}

/** Images for a prompt: the paths of files, or their bytes. */
export type Attachments = NonNullable<Prompting['attach']>;

/** The error for a prompt that is larger than `MAX_INPUT_BYTES`. */
export const inputTooLarge = () =>
  new VerbatimError('usage', 'The prompt is larger than 8 MiB. Put the text in a file and name that instead.');

/** Throws if a prompt is empty or too large. */
export function checkInput(text: string): void {
  if (typeof text !== 'string') throw new VerbatimError('usage', 'The prompt must be a text.');
  if (text.trim() === '') throw new VerbatimError('usage', 'The prompt is empty.');
  if (Buffer.byteLength(text) > MAX_INPUT_BYTES) throw inputTooLarge();
}

/**
 * Reads a prompt's attachments, and scales those that need it. Throws unless each is a sound image.
 * If the signal aborts meanwhile, this gives no images, because the prompt will not be sent.
 */
export async function fitAttachments(
  attachments: Attachments,
  signal: AbortSignal = new AbortController().signal,
): Promise<FittedImage[]> {
  const images = await fitImages(await readAttachments(attachments), signal);
  return images ?? [];
}

/** Throws unless each of a prompt's attachments is a sound image. It scales none of them. */
export async function checkAttachments(attachments: Attachments): Promise<void> {
  for (const { name, bytes } of await readAttachments(attachments)) checkImage(name, bytes);
}

function readAttachments(attachments: Attachments): Promise<NamedImage[]> {
  if (attachments.length > MAX_ATTACHMENTS) {
    throw new VerbatimError('usage', `A prompt can have up to ${MAX_ATTACHMENTS} images.`);
  }
  return Promise.all(attachments.map(readAttachment));
}

async function readAttachment(attachment: string | Uint8Array, index: number): Promise<NamedImage> {
  if (typeof attachment === 'string') return { name: attachment, bytes: await readImageFile(attachment) };
  return { name: `Attachment ${index + 1}`, bytes: attachment };
}

/** Of a file that is too large, this reads only enough to show that it is. */
async function readImageFile(path: string): Promise<Buffer> {
  try {
    return Buffer.concat(await createReadStream(path, { end: MAX_FILE_BYTES }).toArray());
  } catch (error) {
    throw new VerbatimError('usage', `Cannot attach ${path}: ${messageOf(error)}`);
  }
}
