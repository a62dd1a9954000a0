import type { Call, Image, Part } from './content.js';
import { meantCall } from './deferred-call.js';
import { valueToText } from './fields.js';
import { parseObject } from './json.js';

// Calls and message parts as people read them. Nothing here is sent to a model by a codec.

type CallLike = Pick<Call, 'name' | 'arguments'>;

const SHORT_HASH_LENGTH = 12;

/** The start of a hash, which is enough to tell it from others by eye. */
export const shortHash = (sha256: string): string => sha256.slice(0, SHORT_HASH_LENGTH);

/** A number with its noun, such as `1 tool` or `2 tools`. */
export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Writes a size in bytes as, for example, "1.5 MiB". */
export const mebibytes = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

/** A call with its arguments unescaped. A simple call takes one line, and any other has a line for each argument. */
export function callText(call: CallLike): string {
  const fields = parseObject(call.arguments) ?? { arguments: call.arguments };
  const lines = Object.entries(fields).map(([key, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return `${key}: ${text}`;
  });
  const isMultiline = lines.length > 1 || lines[0]?.includes('\n');
  return [call.name, ...lines].join(isMultiline ? '\n' : ' ');
}

/** A call both as people read it and as the model wrote it, so that a search finds either. */
export const searchableCallText = (call: CallLike): string => `${callText(call)}\n${call.arguments}`;

/** A call by its name and its main argument. */
export function callTitle(written: CallLike): string {
  const call = meantCall(written);
  const { command, pattern, path, task, code, id } = parseObject(call.arguments) ?? {};
  if (call.name === 'str_replace_editor') return `${call.name} ${valueToText(command)} ${valueToText(path)}`;

  const mainArgument = command ?? pattern ?? path ?? task ?? code ?? id;
  return `${call.name} ${typeof mainArgument === 'string' ? mainArgument : call.arguments}`;
}

const imageFormat = ({ mediaType, width, height }: Image) => `${mediaType}, ${width}×${height}`;

/** The text of a message, with a line in the place of each image. */
export function partsText(parts: readonly Part[]): string {
  const imageLine = (image: Image) => `\n[${imageFormat(image)}, sha256 ${shortHash(image.blob.sha256)}]`;
  return parts.map((part) => (part.type === 'text' ? part.text : imageLine(part))).join('');
}

/** A message in the shorter form that an event's line has. */
export function describeParts(parts: readonly Part[]): string {
  return parts.map((part) => (part.type === 'text' ? part.text : `[${imageFormat(part)}]`)).join(' ');
}

/** Where a published port of the sandbox answers. */
export const publishedAddress = (port: number): string => `http://127.0.0.1:${port}`;
