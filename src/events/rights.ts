import * as z from 'zod';
import { type Declarations, type SchemaOf, toSchema } from './declare-setting.js';

/** The modes of the sandbox, from the strictest to none. */
export const SANDBOXES = ['read-only', 'workspace-write', 'off'] as const;

/** What one command can be given beyond its sandbox. */
export const WIDENINGS = ['network', 'workspace-write', 'full-access'] as const;
export type Widening = (typeof WIDENINGS)[number];

/** A tool's name with an optional pattern in brackets, or a bare path. */
const RULE = /^(?:[\w*-]+(?:\(\s*\S.*\))?|[^()\s]*[./][^()]*)$/s;

const rule = z.string().max(4096).regex(RULE, 'expected a rule such as bash, bash(npm test *) or read(.env)');
const variableName = z.string().regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable');
const sshDestination = z.string().regex(/^[^-\s]\S*$/, 'expected a destination such as me@host');

const GRANT_SETTINGS = {
  /** Lets the sandbox use the network. */
  network: {
    schema: z.boolean().optional(),
    flag: { group: 'turn', help: 'let the sandbox use the network', helpForNo: 'take that back' },
  },
  /** More folders that the sandbox may write. */
  writable: {
    schema: z.array(z.string().min(1)).optional(),
    flag: {
      group: 'turn',
      value: 'dir',
      help: 'one more folder that the sandbox may write',
      reset: 'none',
      isPath: true,
    },
  },
  /** Rules for the calls that are approved in advance. */
  allow: {
    schema: z.array(rule).optional(),
    flag: {
      group: 'turn',
      value: 'rule',
      help: 'approve in advance, as in "bash(npm test *)" or "host(example.com)"',
      reset: 'none',
    },
  },
  /** Rules for the calls that need approval. */
  ask: {
    schema: z.array(rule).optional(),
    flag: { group: 'turn', value: 'rule', help: 'ask first, as in "bash" or "write(src/**)"', reset: 'none' },
  },
  /** Rules for the calls that are refused. */
  deny: {
    schema: z.array(rule).optional(),
    flag: { group: 'turn', value: 'rule', help: 'refuse, as in "read(.env)" or "bash(git push)"', reset: 'none' },
  },
  /** Variables that tools get although they hold a key, or run on another machine. */
  passEnv: {
    schema: z.array(variableName).optional(),
    flag: {
      group: 'turn',
      value: 'name',
      help: 'give tools a variable although it holds a key, or they run over ssh',
      reset: 'none',
    },
  },
} satisfies Declarations;

/** The settings that say where a tree's tools run and what they may do. Only the tree's root can change them. */
export const RIGHT_SETTINGS = {
  ...GRANT_SETTINGS,
  /** What tools may write. */
  sandbox: {
    schema: z.enum(SANDBOXES),
    default: 'workspace-write',
    flag: { group: 'turn', value: 'mode', help: 'what tools may write' },
    config: 'top-level',
  },
  /** Nothing may be changed. */
  plan: {
    schema: z.boolean().optional(),
    flag: { group: 'turn', help: 'change nothing, and answer with a plan', helpForNo: 'leave plan mode' },
  },
  /** The machine to work on, as a destination that ssh takes. */
  ssh: {
    schema: sshDestination.optional(),
    flag: {
      group: 'turn',
      value: 'destination',
      help: 'work on another machine; needs --cwd and --sandbox off',
      reset: 'none',
    },
  },
  /** A file for the -F of ssh. */
  sshConfig: {
    schema: z.string().min(1).optional(),
    flag: { group: 'turn', value: 'file', help: 'in place of ~/.ssh/config', isPath: true },
  },
} satisfies Declarations;

/** The rights that both a session and the `permissions` of a config can give. The lists of the two add up. */
export const grants: SchemaOf<typeof GRANT_SETTINGS> = toSchema(GRANT_SETTINGS);
export type Grants = z.infer<typeof grants>;

/** The rules that come from other programs' files, written as ours. */
export interface ImportedRules {
  allow: string[];
  ask: string[];
  deny: string[];
}

/** Where a tree's tools run and what they may do. */
export const rights: SchemaOf<typeof RIGHT_SETTINGS> = toSchema(RIGHT_SETTINGS);
export type Rights = z.infer<typeof rights> & {
  /** This agent was made read-only. `plan` is then set too, and is what a world or a tool must obey. */
  readOnly?: boolean;
  /** @internal The workspaces that this agent's is a copy of, the nearest first. `deny` keeps it from writing them. */
  copyOf?: string[];
};

/** The names of the rights. */
export const RIGHTS = Object.keys(RIGHT_SETTINGS) as (keyof Rights)[];
