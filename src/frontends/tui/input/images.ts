import { readFileSync, statSync } from 'node:fs';
import { checkImage } from '../../../platform/images/check.js';
import { MAX_FILE_BYTES } from '../../../platform/images/limits.js';
import type { TerminalApp } from '../app.js';
import { readClipboardImage } from './clipboard.js';
import { localPath, splitWords, unquotePath } from './typed-path.js';

/** A dropped file has a full path. A bare name such as `logo.png` is more likely something that the user speaks of. */
const FULL_IMAGE_PATH = /^(\/|~\/|file:\/\/\/).*\.(png|jpe?g|gif|webp)$/i;
const MAX_DROPPED_LENGTH = 20_000;

/** Gives the image files that a pasted text names, if it is nothing but their paths. */
export function droppedImages(pasted: string): string[] {
  if (pasted.length > MAX_DROPPED_LENGTH) return [];

  // Some terminals do not quote a path that has spaces.
  const readings = [[pasted.trim()], splitWords(pasted)];
  const paths = readings.find((words) => words.every(isImageFile)) ?? [];
  return paths.map((path) => localPath(path, '/'));
}

/** Puts an image file into the prompt. It is read at once, since the file of a screenshot may not last. */
export function attachFile({ display: { input } }: TerminalApp, file: string): void {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new Error(`There is no file ${file}.`);
  if (stats.size > MAX_FILE_BYTES) throw new Error(`${file} is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB.`);

  const { bytes } = checkImage(file, readFileSync(file));
  input.trigger.inserted({ text: `${input.getSnapshot().context.attachments.addImage(bytes, file)} ` });
}

/** Puts the clipboard's image into the prompt. */
export async function attachClipboard({ display: { input } }: TerminalApp): Promise<void> {
  const { bytes } = checkImage('The clipboard’s content', await readClipboardImage());
  input.trigger.inserted({ text: `${input.getSnapshot().context.attachments.addImage(bytes)} ` });
}

function isImageFile(word: string): boolean {
  try {
    return FULL_IMAGE_PATH.test(unquotePath(word)) && statSync(localPath(word, '/')).isFile();
  } catch {
    return false;
  }
}
