import { isDeepStrictEqual } from 'node:util';
import type * as z from 'zod';
import { describeIssues, messageOf, VerbatimError } from '../events/errors.js';
import { isTooDeep, tryParse } from '../events/json.js';
import { describeSchemaMismatch } from '../platform/json-schema.js';
import { jsonSchemaOf } from '../seams/define-tool.js';

type JsonSchema = Record<string, unknown>;

/** The value that an answer holds, or why the answer does not fit. */
export type ParsedAnswer = { output: unknown } | { mismatch: string };

const MAX_REPORTED_ISSUES = 10;
/** Models put a Markdown fence around their JSON, even when they are told not to. */
const FENCED = /^```(?:json)?(.*)```$/is;

/** A program gives one schema to many sessions. */
const converted = new WeakMap<z.ZodType, JsonSchema>();

/** Gives the JSON Schema that the log keeps, and the model is shown, for a zod schema of the answer. */
export function toOutputSchema(output: z.ZodType): JsonSchema {
  try {
    const schema = converted.get(output) ?? JSON.parse(JSON.stringify(jsonSchemaOf(output, 'input')));
    converted.set(output, schema);
    return schema;
  } catch (error) {
    throw new VerbatimError('usage', `"output" must be a zod 4 schema that JSON can express: ${messageOf(error)}.`);
  }
}

/** Parses an answer with the zod schema that the logged schema was made from, or else checks it against the logged one. */
export async function parseAnswer(answer: string, outputSchema: JsonSchema, output?: z.ZodType): Promise<ParsedAnswer> {
  const hasParser = output && isDeepStrictEqual(toOutputSchema(output), outputSchema);
  // Without a parser, the caller may take the answer's text for JSON.
  const json = hasParser ? withoutFence(answer) : answer;
  const value = tryParse(json);
  if (hasParser && value !== undefined && !isTooDeep(value)) return parseWithZod(output, value);

  const mismatch = describeSchemaMismatch({ outputSchema }, json);
  return mismatch ? { mismatch } : { output: value };
}

const withoutFence = (answer: string) => FENCED.exec(answer.trim())?.[1] ?? answer;

async function parseWithZod(output: z.ZodType, value: unknown): Promise<ParsedAnswer> {
  const doesNotMatch = (why: string) => ({ mismatch: `The answer does not match the output schema: ${why}.` });
  try {
    const { data, error } = await output.safeParseAsync(value);
    return error ? doesNotMatch(describeIssues(error.issues.slice(0, MAX_REPORTED_ISSUES))) : { output: data };
  } catch (error) {
    // A transform may throw on a value that it cannot take, as `new URL` does.
    return doesNotMatch(messageOf(error));
  }
}
