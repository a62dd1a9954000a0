import * as z from 'zod';

/** The part of JSON Schema that the structured output of every vendor takes. */
const supportedSchema: z.ZodType<Schema> = z.lazy(() => {
  const description = z.string().optional();
  return z.union([
    z.strictObject({ description, anyOf: z.array(supportedSchema).min(1) }),
    z.strictObject({ description, type: z.literal('array'), items: supportedSchema }),
    z.strictObject({
      description,
      type: z.literal('object'),
      properties: z.record(z.string(), supportedSchema),
      required: z.array(z.string()),
      additionalProperties: z.literal(false),
    }),
    z.strictObject({
      description,
      type: z.enum(['string', 'number', 'integer', 'boolean', 'null']),
      enum: z.array(z.union([z.string(), z.number()])).optional(),
    }),
  ]);
});

interface Schema {
  type?: string;
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

/** The schema of a structured answer, which has to describe an object. */
export const outputSchema = z.lazy(() => supportedSchema.refine(({ type }) => type === 'object', 'expected an object'));

/** Makes the schema of OpenAI's format for a structured answer, with these further fields. */
export function openAiFormat(fields: z.ZodRawShape = {}) {
  return z
    .strictObject({ ...fields, name: z.string().regex(/^[\w-]{1,64}$/), strict: z.boolean(), schema: outputSchema })
    .refine(({ strict, schema }) => !strict || requiresAll(schema), 'a strict schema must require every property');
}

function requiresAll({ anyOf = [], items, properties = {}, required = [] }: Schema): boolean {
  const children = [...anyOf, ...Object.values(properties), ...(items ? [items] : [])];
  return Object.keys(properties).every((name) => required.includes(name)) && children.every(requiresAll);
}
