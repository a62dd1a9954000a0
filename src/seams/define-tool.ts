import * as z from 'zod';
import type { ProposedChange } from '../events/approval-answer.js';
import { describeIssues, messageOf, VerbatimError } from '../events/errors.js';
import { isObject } from '../events/json.js';
import type { Tool, ToolContext, ToolOutput, ToolTraits } from './tools.js';
import type { World } from './world.js';

const TOOL_NAME = /^[\w-]{1,64}$/;
const DEFAULT_PARALLEL_CALLS = 8;

/** A result that the model sees as JSON. An object with a `text` is a full output instead. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function that returns nothing has this type.
type PlainValue = (object & { text?: never }) | number | boolean | null | void;

/** What `run` returns: a value of the output schema if there is one, and otherwise a text, a full output or a value. */
type Result<Output> = Output extends z.ZodType ? z.input<Output> : string | ToolOutput | PlainValue;

/** What `defineTool` makes a tool from. */
export interface ToolDefinition<Input extends z.ZodType, Output extends z.ZodType | undefined> extends ToolTraits {
  name: string;
  description: string;
  /** An object schema. It gives `run` its types, validates the arguments and is what the model sees. */
  input: Input;
  /** With this schema, `run` returns a value of its shape. The model sees the value as JSON, and code gets it typed. */
  output?: Output;
  /** Set this if the tool changes nothing, so that up to 8 calls may overlap, or as many as you give. */
  parallel?: boolean | number;
  /** Asks the user before each call, or before each for which the function gives true. */
  needsApproval?: boolean | ((input: z.output<Input>) => boolean | Promise<boolean>);
  /** Works out what a call would do to a text file, for the user who is asked to approve it. It changes nothing. */
  preview?(input: z.output<Input>, world: World): Promise<ProposedChange | undefined>;
  /** Runs one call. Whatever it throws goes back to the model as an error. */
  run(input: z.output<Input>, context: ToolContext): Result<Output> | Promise<Result<Output>>;
}

/**
 * Makes a tool from a schema and a function.
 *
 * @example
 * const add = defineTool({
 *   name: 'add',
 *   description: 'Add two numbers.',
 *   input: z.object({ a: z.number(), b: z.number() }),
 *   run: ({ a, b }) => String(a + b),
 * });
 */
export function defineTool<Input extends z.ZodType, Output extends z.ZodType | undefined = undefined>(
  options: ToolDefinition<Input, Output>,
): Tool {
  const { name, description, input, output, parallel, needsApproval, preview, run } = options;
  if (typeof name !== 'string' || !TOOL_NAME.test(name)) {
    throw new VerbatimError('usage', `A tool's name is 1 to 64 letters, digits, "_" or "-"; got "${name}".`);
  }

  async function isApprovalNeeded(rawArguments: unknown): Promise<boolean> {
    return typeof needsApproval !== 'function' || needsApproval(await parseArguments(input, rawArguments));
  }

  return {
    name,
    description,
    parameters: toJsonSchema(name, input, 'input'),
    output: output && { schema: toJsonSchema(name, output, 'output'), parse: JSON.parse },
    overlap: parallel === true ? DEFAULT_PARALLEL_CALLS : parallel || 1,
    access: options.access,
    approval: options.approval,
    needsApproval: needsApproval ? isApprovalNeeded : undefined,
    wrapsTools: options.wrapsTools,
    escalates: options.escalates,
    deferrable: options.deferrable,
    preview: preview && (async (rawArguments, world) => preview(await parseArguments(input, rawArguments), world)),
    async bind(rawArguments) {
      const parsed = await parseArguments(input, rawArguments);
      return async (context) => toToolOutput(await run(parsed, context), output);
    },
  };
}

async function parseArguments<Input extends z.ZodType>(schema: Input, raw: unknown): Promise<z.output<Input>> {
  let parsed = await schema.safeParseAsync(raw);
  if (!parsed.success && isObject(raw)) {
    // Models often write null for an optional argument that they mean to leave out.
    const withoutNulls = Object.entries(raw).filter(([, value]) => value !== null);
    parsed = await schema.safeParseAsync(Object.fromEntries(withoutNulls));
  }
  if (!parsed.success) throw new Error(describeIssues(parsed.error.issues));
  return parsed.data;
}

async function toToolOutput(result: unknown, schema: z.ZodType | undefined): Promise<ToolOutput> {
  if (!schema) return plainOutput(result);

  const { data, error } = await schema.safeParseAsync(result);
  if (error) throw new Error(`The tool's result does not match its output schema: ${describeIssues(error.issues)}`);
  return { text: JSON.stringify(data) };
}

function plainOutput(result: unknown): ToolOutput {
  if (typeof result === 'string') return { text: result };
  if (isFullOutput(result)) return result;
  try {
    return { text: JSON.stringify(result) ?? '' };
  } catch (error) {
    throw new Error(`The tool ran, but its result cannot be written as JSON: ${messageOf(error)}`);
  }
}

/** The pipeline checks the fields. */
const isFullOutput = (result: unknown): result is ToolOutput => isObject(result) && 'text' in result;

/** @internal Gives what a model is shown of a zod schema. It throws for a schema that JSON cannot express. */
export function jsonSchemaOf(schema: z.ZodType, io: 'input' | 'output'): Record<string, unknown> {
  if (!isObject(schema) || !('_zod' in schema)) throw new Error('it was not made with zod 4');
  const { $schema, ...converted } = z.toJSONSchema(schema, {
    io,
    unrepresentable: ({ zodSchema }) => (isCoercedDate(zodSchema) ? { type: 'string', format: 'date-time' } : 'throw'),
    // zod spells out the range of every integer, which tells a model nothing.
    override({ jsonSchema }) {
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return converted;
}

/** `z.coerce.date()` takes a text, and JSON has a date as one. */
const isCoercedDate = ({ _zod: { def } }: z.core.$ZodTypes) => def.type === 'date' && def.coerce === true;

function toJsonSchema(toolName: string, schema: z.ZodType, io: 'input' | 'output'): Record<string, unknown> {
  try {
    const parameters = jsonSchemaOf(schema, io);
    if (io === 'input' && parameters.type !== 'object') throw new Error('it does not describe an object');
    return parameters;
  } catch (error) {
    const expected = io === 'input' ? 'object schema' : 'schema';
    throw new VerbatimError(
      'usage',
      `The ${io} of tool ${toolName} must be a zod 4 ${expected} that JSON can express: ${messageOf(error)}.`,
    );
  }
}
