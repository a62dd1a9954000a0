import * as z from 'zod';
import {
  type Declaration,
  type Declarations,
  positiveInteger,
  type SchemaOf,
  seconds,
  toSchema,
} from './declare-setting.js';
import { LIMIT_SETTINGS } from './limits.js';
import { REPAIR_SETTINGS } from './repairs.js';
import { RETRY_SETTINGS } from './retries.js';
import { RIGHT_SETTINGS } from './rights.js';
import { tags } from './tags.js';

/** The address of a server, without its last slash. The log holds it, so it may hold no secret. */
export const baseUrl = z.string().transform((text, { addIssue }) => {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    addIssue('expected a URL that begins with http:// or https://');
  } else if (url.username || url.password || url.search || url.hash) {
    addIssue(
      "it is logged, so it cannot hold a password, a query or a fragment. Put the key in the provider's variable",
    );
  }
  return `${url?.origin}${url?.pathname}`.replace(/\/+$/, '');
});

/** How much a model may think, from least to most. */
export const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof EFFORTS)[number];

const BRIEF_SETTINGS = {
  /** One more system section. */
  persona: { schema: z.string().optional() },
  /** The only tools that the agent is offered. */
  toolFilter: { schema: z.array(z.string()).optional() },
  /** A JSON Schema that the agent's answers must match. */
  outputSchema: { schema: z.record(z.string(), z.unknown()).optional() },
  /** The agent, and every agent below it, may change nothing. */
  readOnly: { schema: z.boolean().optional() },
} satisfies Declarations;

const SELECTION_SETTINGS = {
  /** The set of plugins to start from, by name or by path. */
  preset: {
    schema: z.string().min(1).optional(),
    flag: {
      group: 'composition',
      value: 'name',
      help: 'standard, minimal, code, creator, bare, or one of your own',
      reset: 'default',
    },
    config: 'top-level',
  },
  /** The tuning for a model, by name or by path. */
  profile: {
    schema: z.string().min(1).optional(),
    flag: {
      group: 'composition',
      value: 'name',
      help: 'tuning for a model: deepseek, or one of your own',
      reset: 'none',
    },
    config: 'top-level',
  },
  /** YAML files with changes to the config. */
  patch: {
    schema: z.array(z.string().min(1)).optional(),
    flag: {
      group: 'composition',
      value: 'file',
      help: 'YAML with changes to the config; may be repeated',
      reset: 'none',
      isPath: true,
    },
  },
  /** Use what the user has set up for Claude Code and Codex: instructions, commands, agents, rules and servers. */
  otherSetups: {
    schema: z.boolean().optional(),
    flag: {
      group: 'composition',
      help: 'use the instructions, commands, rules and servers of Claude Code and Codex',
      helpForNo: 'do without them',
    },
    config: 'top-level',
  },
} satisfies Declarations;

/**
 * Every setting of a session, in the order in which the log has them.
 * To add one, declare it here, obey it somewhere, and run `npm run generate` for the Python SDK.
 */
export const SETTINGS = {
  /** `<provider>/<id>`, split at the first slash. */
  model: {
    schema: z.string().regex(/^[^/]+\/.+$/, 'expected <provider>/<id>, such as deepseek/deepseek-flash'),
    flag: {
      group: 'model',
      value: 'provider/id',
      help: 'such as deepseek/deepseek-flash or ollama/<name> (default: by the config or the key)',
    },
    config: 'top-level',
  },
  /** The workspace. */
  cwd: { schema: z.string().min(1), default: '.' },
  /** Verbatim sets this for an isolated child: the workspaces that its own is a copy of, the nearest first. */
  copyOf: { schema: z.array(z.string().min(1)).min(1).optional() },
  /** The address of the model's server, as its vendor's SDK takes it. */
  baseUrl: {
    schema: baseUrl.optional(),
    flag: { group: 'model', value: 'url', help: "the server's address, as its vendor's SDK takes it" },
  },
  /** Verbatim sets this when it takes `baseUrl` from a variable. The key must then come from the environment too. */
  baseUrlVariable: { schema: z.string().optional() },
  ...RIGHT_SETTINGS,
  /** The ports of the sandbox that answer on this machine's loopback. */
  publish: {
    schema: z.array(z.int().min(1).max(65_535).describe('a port, from 1 to 65535')).optional(),
    flag: {
      group: 'turn',
      value: 'port',
      help: "let this machine's browser reach a port of the sandbox; may be repeated",
      reset: 'none',
    },
  },
  /** The system prompt, in place of the coding prompt. Other plugins' sections follow it. */
  system: {
    schema: z.string().optional(),
    flag: { group: 'turn', value: 'text', help: 'the system prompt, in place of the coding prompt' },
  },
  /** One more system section, last. */
  appendSystem: {
    schema: z.string().optional(),
    flag: { group: 'turn', value: 'text', help: 'one more system section, last' },
  },
  /** The number of tokens that the history is compacted to fit, in place of the model's known window. */
  contextWindow: {
    schema: positiveInteger.optional(),
    flag: { group: 'model', value: 'tokens', help: 'what the history is compacted to fit', reset: 'none' },
    config: 'per-model',
  },
  /** The limit on the tokens of each reply. */
  maxOutputTokens: {
    schema: positiveInteger.optional(),
    flag: { group: 'model', value: 'n', help: 'the limit on each reply', reset: 'none' },
    config: 'both',
  },
  /** How much the model thinks. */
  reasoningEffort: {
    schema: z.enum(EFFORTS).optional(),
    flag: { group: 'model', value: 'level', help: 'how much the model thinks', reset: 'default' },
    config: 'both',
  },
  /** How freely the model samples its words. Without it, the server uses its own default. */
  temperature: {
    schema: z.number().min(0).max(2).describe('a number from 0 to 2').optional(),
    flag: { group: 'model', value: 't', help: 'how freely the model samples, from 0 to 2', reset: 'default' },
    config: 'both',
  },
  /** How long Anthropic keeps a prompt in its cache. Writing for an hour costs more than for five minutes. */
  cacheLifetime: {
    schema: z.enum(['5m', '1h']).optional(),
    flag: { group: 'model', value: 'time', help: 'how long Claude keeps the prompt cached', reset: 'default' },
    config: 'both',
  },
  /** Whether each request has the schemas of MCP tools, or the model loads those that it needs. */
  toolSchemas: {
    schema: z.enum(['auto', 'full', 'deferred']).optional(),
    flag: {
      group: 'turn',
      value: 'mode',
      help: "send all MCP tools' schemas, or let the model load them; auto defers past 40 tools",
      reset: 'default',
    },
    config: 'top-level',
  },
  /** Model replies in one turn. */
  maxSteps: {
    schema: positiveInteger.optional(),
    flag: { group: 'turn', value: 'n', help: 'the limit on replies in a turn', reset: 'none' },
  },
  /** Seconds for one turn. */
  timeout: {
    schema: seconds.optional(),
    flag: { group: 'turn', value: 'seconds', help: 'the limit on the time of a turn', reset: 'none' },
  },
  ...RETRY_SETTINGS,
  ...REPAIR_SETTINGS,
  /** Keep the raw response of every attempt, and not only of failed ones. */
  keepResponses: {
    schema: z.boolean(),
    default: false,
    flag: {
      group: 'turn',
      help: 'keep the raw bytes of every response, and not only of failed ones',
      helpForNo: 'stop keeping them',
    },
  },
  /** Record what changes in the workspace's files. A log that lacks this setting has no file history. */
  recordFiles: {
    schema: z.boolean().optional(),
    default: true,
    flag: {
      group: 'turn',
      help: 'record changes to files, so that they can be shown and undone (the default)',
      helpForNo: 'record no changes to files',
    },
    config: 'top-level',
  },
  /** Have the provider itself hold the answer to the output schema, where it can. `output` turns this on. */
  nativeOutput: {
    schema: z.boolean().optional(),
    flag: {
      group: 'turn',
      help: "use the provider's structured output, where it has that (the default with --output-schema)",
      helpForNo: 'ask for the output schema in the prompt alone',
    },
  },
  /** Leave a call that needs approval waiting when nobody is there, in place of refusing it. Any process can answer. */
  waitForApproval: {
    schema: z.boolean().optional(),
    flag: {
      group: 'turn',
      help: 'stop at a call that needs approval, and leave it for "verbatim answer"',
      helpForNo: 'refuse such a call if nobody is there (the default)',
    },
  },
  /** Labels such as `{ user: '42' }`, by which sessions and costs can be found and grouped. */
  tags: { schema: tags.optional() },
  ...LIMIT_SETTINGS,
  ...BRIEF_SETTINGS,
  ...SELECTION_SETTINGS,
} satisfies Declarations;

// The built types drop the doc comments of what is spread from another file, so those tables are named again here.
type SpreadTables = typeof RIGHT_SETTINGS & typeof RETRY_SETTINGS & typeof REPAIR_SETTINGS & typeof LIMIT_SETTINGS;
type DocumentedSettings = Omit<typeof SETTINGS, keyof SpreadTables> & SpreadTables;

/** The settings of a session, as the log holds them. */
export const settings: SchemaOf<DocumentedSettings> = toSchema<DocumentedSettings>(SETTINGS);
export type Settings = z.infer<typeof settings>;

/** The declarations as a list, for code that treats all settings alike. */
export const DECLARED_SETTINGS = Object.entries(SETTINGS) as [name: keyof Settings, Declaration][];

/** The limits on a whole tree of agents. */
export const limits: SchemaOf<typeof LIMIT_SETTINGS> = toSchema(LIMIT_SETTINGS);
export type Limits = z.infer<typeof limits>;

/** Where the agent of another process has put this one. `parent` is the session that logs the boundary. */
export const nesting = limits.extend({ depth: z.int().positive(), parent: z.string().optional() });
export type Nesting = z.infer<typeof nesting>;

/** What an agent is asked to be. */
export const brief: SchemaOf<typeof BRIEF_SETTINGS> = toSchema(BRIEF_SETTINGS);
export type Brief = z.infer<typeof brief>;

/** The layers that a session chooses for its composition. */
export const selection: SchemaOf<typeof SELECTION_SETTINGS> = toSchema(SELECTION_SETTINGS);
export type Selection = z.infer<typeof selection>;
