import { asCount, asString, type JsonObject, valueToText } from '../../../events/fields.js';
import { isJsonTooDeep, TOO_DEEP } from '../../../events/json.js';
import { readTier } from '../../../events/tier.js';
import type { ForeignFile, ForeignReply, ForeignUsage } from '../../../seams/importer.js';

// The built-in importers share these readers of fields, and these words for what they skip.

/** The kind of skipped record for a reply that the program is still writing. */
export const UNFINISHED_REPLY = 'of a reply that is not finished';

const MAX_TYPE_LENGTH = 60;

/** Returns the kind of skipped record for a type that the importer does not know. */
export const unknownType = (type: unknown): string =>
  `of the unknown type ${JSON.stringify(valueToText(type).slice(0, MAX_TYPE_LENGTH))}`;

/** Returns the kind of skipped record for a text that could not be parsed. */
export const unparsable = (text: string): string => (isJsonTooDeep(text) ? TOO_DEEP : 'cut off or not JSON');

/** Reads a time from milliseconds or from a date's text. Anything else gives NaN. */
export const readTime = (value: unknown): number => (typeof value === 'number' ? value : Date.parse(asString(value)));

/** Reads a number of tokens. A missing value gives 0, and a value that is not a count gives NaN. */
export const readTokenCount = (value: unknown): number => asCount(value ?? 0) ?? NaN;

/** Reads the usage of a request from fields that have not been checked. */
export function readUsage(fields: { [Name in keyof ForeignUsage]: unknown }): ForeignUsage {
  return {
    uncachedInput: readTokenCount(fields.uncachedInput),
    cacheRead: readTokenCount(fields.cacheRead),
    cacheWrite: readTokenCount(fields.cacheWrite),
    output: readTokenCount(fields.output),
    hourWrite: asCount(fields.hourWrite),
    tier: readTier(fields.tier),
    responseId: asString(fields.responseId) || undefined,
  };
}

/** Makes the item for a billed request whose reply is not in the log. */
export function bareCount(time: number, usage: ForeignUsage, purpose = 'other'): ForeignReply {
  return { type: 'reply', time, blocks: [], usage, purpose };
}

/** Returns a file's first record, or an empty object if it has none. */
export async function readFirstRecord(file: ForeignFile): Promise<JsonObject> {
  for await (const record of file.firstRecords()) return record;
  return {};
}
