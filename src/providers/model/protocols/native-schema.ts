import { asObject, type JsonObject } from '../../../events/fields.js';
import { isObject } from '../../../events/json.js';
import type { RequestSettings } from '../../../seams/model.js';
import type { VendorQuirks } from './protocol.js';

/** An output schema in the part of JSON Schema that every vendor's structured output takes. */
export interface NativeSchema {
  schema: JsonObject;
  optionalProperties: number;
  unions: number;
}

/** These give a value a shape that no vendor can be told of without narrowing it. */
const UNSUPPORTED_KEYWORDS = ['allOf', 'prefixItems', 'patternProperties', 'if', 'dependentSchemas'];
const PLAIN_TYPES: unknown[] = ['string', 'number', 'integer', 'boolean', 'null'];
/** OpenAI refuses deeper schemas. The limit also ends a schema that refers to itself. */
const MAX_DEPTH = 10;
/** Definitions are copied to where they are used, so a small schema could otherwise grow without bounds. */
const MAX_NODES = 1000;
/** OpenAI refuses a schema whose enums have more values than this in all. */
const MAX_CHOICES = 1000;
const LOCAL_REFERENCE = /^#\/(\$defs|definitions)\/([^/]+)$/;

/** Gives the schema to which the vendor is to hold the answer, or nothing if the vendor cannot hold it to one. */
export function nativeSchema(settings: RequestSettings, quirks: VendorQuirks): NativeSchema | undefined {
  const { outputSchema, model, hasTools = false } = settings;
  if (!outputSchema || !quirks.takesOutputSchema?.({ model, hasTools })) return undefined;

  const simplifier = new Simplifier(outputSchema);
  const schema = simplifier.simplify(outputSchema, 0);
  if (schema?.type !== 'object' || simplifier.choices > MAX_CHOICES) return undefined;
  return { schema, optionalProperties: simplifier.optionalProperties, unions: simplifier.unions };
}

/** The form that OpenAI has defined. Its strict mode requires every property, and would refuse an optional one. */
export function openAiFormat({ schema, optionalProperties }: NativeSchema): object {
  return { name: 'output', strict: optionalProperties === 0, schema };
}

/** Keeps a schema's shape, and drops its bounds and patterns. The model reads those in its prompt. */
class Simplifier {
  optionalProperties = 0;
  unions = 0;
  choices = 0;
  readonly #root: JsonObject;
  #nodes = 0;

  constructor(root: JsonObject) {
    this.#root = root;
  }

  /** Gives nothing if any part of the schema has no such shape. */
  simplify(schema: unknown, depth: number): JsonObject | undefined {
    this.#nodes++;
    if (!isObject(schema) || depth > MAX_DEPTH || this.#nodes > MAX_NODES) return undefined;
    if (UNSUPPORTED_KEYWORDS.some((keyword) => keyword in schema)) return undefined;

    const shape = this.#shape(schema, depth);
    if (!shape) return undefined;
    if (Array.isArray(shape.enum)) this.choices += shape.enum.length;
    return typeof schema.description === 'string' ? { ...shape, description: schema.description } : shape;
  }

  #shape(schema: JsonObject, depth: number): JsonObject | undefined {
    const { $ref, type, anyOf = schema.oneOf } = schema;
    if ($ref !== undefined) return this.simplify(this.#definition(String($ref)), depth + 1);
    if (Array.isArray(anyOf)) return type === undefined ? this.#union(anyOf, depth) : undefined;
    if (Array.isArray(type)) return this.#union(oneSchemaPerType(schema, type), depth);
    if (type === 'object') return this.#object(schema, depth);
    if (type !== 'array') return plainValue(schema);

    const items = this.simplify(schema.items, depth + 1);
    return items && { type, items };
  }

  #definition(reference: string): unknown {
    const [, table = '', name = ''] = LOCAL_REFERENCE.exec(reference) ?? [];
    return asObject(this.#root[table])[name];
  }

  #union(variants: unknown[], depth: number): JsonObject | undefined {
    this.unions++;
    const anyOf = variants.map((variant) => this.simplify(variant, depth + 1));
    return anyOf.includes(undefined) ? undefined : { anyOf };
  }

  /** The vendors take only closed objects, so a map with keys of the model's choice has no shape. */
  #object(schema: JsonObject, depth: number): JsonObject | undefined {
    const names = Object.keys(asObject(schema.properties));
    const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
    const requiresOthers = required.some((name) => !names.includes(String(name)));
    if (names.length === 0 || schema.additionalProperties || requiresOthers) return undefined;
    this.optionalProperties += names.filter((name) => !required.includes(name)).length;

    const properties = names.map((name) => [name, this.simplify(asObject(schema.properties)[name], depth + 1)]);
    if (properties.some(([, property]) => !property)) return undefined;
    return { type: 'object', properties: Object.fromEntries(properties), required, additionalProperties: false };
  }
}

function oneSchemaPerType({ description, ...schema }: JsonObject, types: unknown[]): JsonObject[] {
  return types.map((type) => ({ ...schema, type }));
}

/** Gemini takes choices only among texts and numbers. */
function plainValue(schema: JsonObject): JsonObject | undefined {
  const { type } = schema;
  if (!PLAIN_TYPES.includes(type)) return undefined;

  const listed = 'const' in schema ? [schema.const] : schema.enum;
  if (!Array.isArray(listed) || type === 'boolean' || type === 'null') return { type };
  const choices = listed.filter((choice) => typeof choice === (type === 'string' ? 'string' : 'number'));
  return choices.length > 0 ? { type, enum: choices } : undefined;
}
