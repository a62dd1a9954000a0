/** Whether a value is an object other than an array. */
export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Parses a JSON object. Gives undefined if the text is not JSON, is another kind of value, or is nested too deeply. */
export function parseObject(json: string, maxLevels = MAX_NESTING): Record<string, unknown> | undefined {
  const value = tryParse(json);
  if (!isObject(value)) return undefined;
  return isLongEnoughToExceed(json, maxLevels) && isTooDeep(value, maxLevels) ? undefined : value;
}

/** Parses any JSON value. Gives undefined if the text is not JSON. */
export function tryParse(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** How deeply outside JSON may nest. `JSON.parse` takes any depth, but code that walks a value runs out of stack. */
export const MAX_NESTING = 200;

/** The words for that limit in an error message. */
export const TOO_DEEP = `nested more than ${MAX_NESTING} levels deep`;

/** Whether a value is nested more deeply than the limit. */
export function isTooDeep(value: unknown, maxLevels = MAX_NESTING): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (maxLevels === 0) return true;
  if (Array.isArray(value)) return value.some((item) => isTooDeep(item, maxLevels - 1));

  for (const key in value) {
    if (isTooDeep(value[key as keyof object], maxLevels - 1)) return true;
  }
  return false;
}

/** Whether a text is JSON that is nested more deeply than the limit. */
export function isJsonTooDeep(json: string): boolean {
  return isLongEnoughToExceed(json, MAX_NESTING) && isTooDeep(tryParse(json));
}

/** Each level takes two brackets, so a short text need not be walked. */
const isLongEnoughToExceed = (json: string, maxLevels: number) => json.length > 2 * maxLevels;

const ESCAPED_SURROGATE = /\\ud/i;

/** Matches any one escape, taking a surrogate pair as one. It captures only a surrogate that stands alone. */
const ESCAPE = /\\(?:ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(ud[89a-f][0-9a-f]{2})|.)/gis;

/** Turns each escaped lone surrogate in JSON text into U+FFFD, because model servers refuse a body that holds one. */
export function wellFormedJson(json: string): string {
  if (!json.includes('\\u') || !ESCAPED_SURROGATE.test(json)) return json;
  return json.replace(ESCAPE, (match, loneSurrogate) => (loneSurrogate ? '\ufffd' : match));
}

/** A string as JSON writes it, without the quotes around it. */
export const escapeForJson = (text: string): string => JSON.stringify(text).slice(1, -1);

/** Every key and every plain value in a JSON value, as a person would type it. */
export function keysAndValues(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [String(value)];
  if (Array.isArray(value)) return value.flatMap(keysAndValues);
  return Object.entries(value).flatMap(([key, field]) => [key, ...keysAndValues(field)]);
}
