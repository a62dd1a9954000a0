// Options that JSON cannot carry. The program describes each, and gets a call whenever the library uses it.
import * as z from 'zod';
import { schemaChecker } from '../../platform/json-schema.js';
import { defineTool } from '../../seams/define-tool.js';
import type { Tool } from '../../seams/tools.js';
import type { Peer } from './peer.js';

const jsonSchema = z.record(z.string(), z.unknown());

const remoteTool = z.object({
  name: z.string(),
  description: z.string(),
  parameters: jsonSchema,
  /** The program checks the arguments itself. Otherwise they are checked against `parameters`. */
  checksInput: z.boolean(),
  access: z.enum(['read', 'write', 'run']).optional(),
  parallel: z.union([z.boolean(), z.int().positive()]),
  /** With `ask`, the program decides for each call. */
  needsApproval: z.union([z.boolean(), z.literal('ask')]),
});

const remoteOptions = z.looseObject({
  /** The options, such as `onEvent`, that only hear a value. */
  listeners: z.array(z.string()).default([]),
  /** The options, such as `onApproval`, that give an answer. */
  callbacks: z.array(z.string()).default([]),
  tools: z.array(remoteTool).optional(),
  output: jsonSchema.optional(),
  attach: z.array(z.union([z.string(), z.object({ base64: z.string() })])).optional(),
});

const TOO_MANY_DIGITS = 'a whole number of more than 15 digits loses some on its way. Give it as a string';

type Check = (value: unknown) => unknown;

/** Makes the library's options from the program's description of them. */
export function reviveOptions(peer: Peer, described: Record<string, unknown>): Record<string, unknown> {
  const { listeners, callbacks, tools, output, attach, ...options } = remoteOptions.parse(described);

  for (const name of listeners) options[name] = (value: unknown) => peer.tell(name, value);
  for (const name of callbacks) {
    options[name] = ({ signal, ...request }: { signal: AbortSignal }) => peer.ask(name, request, signal);
  }
  if (tools) options.tools = tools.map((tool) => reviveTool(peer, tool));
  if (output) options.output = checkedSchema(output, (answer) => peer.ask('output', answer));
  if (attach) options.attach = attach.map((it) => (typeof it === 'string' ? it : Buffer.from(it.base64, 'base64')));
  return options;
}

function reviveTool(peer: Peer, tool: z.infer<typeof remoteTool>): Tool {
  const { name, description, parameters, checksInput, access, parallel, needsApproval } = tool;
  const check: Check = checksInput ? (input) => peer.ask(`check ${name}`, input) : schemaChecker(parameters);
  const askIfNeeded = async (input: unknown) => (await peer.ask(`needsApproval ${name}`, input)) === true;

  return defineTool({
    name,
    description,
    access,
    parallel,
    needsApproval: needsApproval === 'ask' ? askIfNeeded : needsApproval,
    input: checkedSchema(parameters, (input) => (hasRoundedInteger(input) ? TOO_MANY_DIGITS : check(input))),
    run: async (input, { signal }) => String(await peer.ask(`run ${name}`, input, signal)),
  });
}

/** JavaScript has rounded such a number, and the program would take it for exact. From 1e21 on, it gets a float. */
function hasRoundedInteger(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21;
  return typeof value === 'object' && value !== null && Object.values(value).some(hasRoundedInteger);
}

/** A zod schema that shows the model this JSON Schema. It refuses a value for which `check` gives a reason. */
function checkedSchema(shown: Record<string, unknown>, check: Check): z.ZodType {
  const checked = z.unknown().superRefine(async (value, { addIssue }) => {
    const reason = await check(value);
    if (reason) addIssue(String(reason));
  });
  return checked.meta(shown);
}
