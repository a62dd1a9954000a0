import * as z from 'zod';
import { describeIssues } from '../events/errors.js';
import { type Event, findDefinition, source } from '../events/vocabulary.js';

/** Says what is wrong with an event taken alone, if anything is. */
export function shapeViolation(event: Event): string | undefined {
  if (!isValid(source, event.source)) return `"${event.source}" is not a source`;

  if (event.type.startsWith('plugin:')) {
    const isInOwnNamespace = event.type.startsWith(`${event.source}/`);
    return isInOwnNamespace ? undefined : 'a plugin may write only events of its own namespace';
  }

  const schema = findDefinition(event.type)?.data;
  if (!schema) return 'this release does not know the type';
  if (isValid(schema, event.data)) return undefined;
  return describeIssues(schema.safeParse(event.data).error?.issues ?? []);
}

/** Compiling a schema pays only if it is used this often, in one long session or in many short ones. */
const USES_BEFORE_COMPILING = 20;
const useCounts = new WeakMap<z.ZodType, number>();
const compiledSchemas = new WeakMap<z.ZodType, z.ZodType>();

function isValid(schema: z.ZodType, value: unknown): boolean {
  return z.validate(compiledSchemas.get(schema) ?? compileIfMuchUsed(schema), value, { jitless: true });
}

function compileIfMuchUsed(schema: z.ZodType): z.ZodType {
  const uses = (useCounts.get(schema) ?? 0) + 1;
  useCounts.set(schema, uses);
  if (uses <= USES_BEFORE_COMPILING) return schema;

  const compiled = z.compile(schema);
  compiledSchemas.set(schema, compiled);
  return compiled;
}
