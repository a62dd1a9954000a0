import * as z from 'zod';
import type { Rights } from '../events/rights.js';
import type { Brief, Limits } from '../events/settings.js';
import type { Usage } from '../events/usage.js';
import { type Data, type Spent, spent, usage } from '../events/vocabulary.js';
import type { Named, Registry } from '../kernel/plugin.js';
import type { Status } from '../projections/session/summary.js';
import type { World } from './world.js';

/** What a subagent provider can be asked for, or held to. */
const CAPABILITY_NAMES = [
  /** Its answer can be held to a JSON Schema. */
  'outputSchema',
  /** It keeps to a limit on depth. Without `agentLimit` it does so by starting no agents of its own. */
  'depthLimit',
  /** It can be offered only some tools. */
  'toolFilter',
  /** It takes one more section of system prompt. */
  'persona',
  /** It can be told which model to use. */
  'model',
  /** It keeps to a share of the tree's agents. */
  'agentLimit',
  /** It keeps to a share of the tree's money. */
  'costLimit',
  /** The hooks that can refuse a call bind it. */
  'toolHooks',
  /** The user's sandbox and rules bind it. */
  'rights',
] as const;
export type Capability = (typeof CAPABILITY_NAMES)[number];
export const CAPABILITIES: Capability[] = [...CAPABILITY_NAMES];

/** One turn of an external agent. */
export interface ExternalJob extends Brief {
  /** The session that logs what crosses the boundary. */
  session: string;
  depth: number;
  model?: string;
  input: string;
  /** What `opened` was given in an earlier turn. */
  handle?: string;
  /** Its share of the tree's limits, counted over its whole life, of which it has `spent` some in earlier turns. */
  limits: Limits;
  spent: Spent;
  /** The sum of what it has reported so far, for a program that counts from the start of its conversation. */
  used: Usage;
  /** Where to run the program. This world has no sandbox. */
  world: World;
  rights: Rights;
  /** @internal Whether the session uses other programs' set-ups. Another Verbatim does the same. */
  otherSetups?: boolean;
  /** @internal Whether the user takes questions about hosts. */
  asksAboutHosts?: boolean;
  /** Puts a question of the agent's to the user. */
  approve(title: string, rule: string): Promise<boolean>;
  signal: AbortSignal;
  /** Logs the program's own name for the conversation. Until this is called, it counts as having spent nothing. */
  opened(handle: string): void;
  /** Logs a line on what the agent is doing. */
  report(text: string): void;
  /** Keeps what the program wrote. */
  record(chunk: Uint8Array): void;
}

/** What an external agent says of a turn. With `isLogged`, its requests are in this store, and are counted there. */
export const account = z.object({ usage, spent, isLogged: z.boolean() }).partial();

export interface ExternalAnswer extends z.infer<typeof account> {
  text: string;
  /** Why it did not finish. */
  error?: string;
}

/** What a provider may use to find out what its program can do. */
export interface CapabilityContext {
  world: World;
  signal: AbortSignal;
}

/** A kind of child that `delegate` can start. */
export interface SubagentProvider extends Named {
  capabilities(context: CapabilityContext): Capability[] | Promise<Capability[]>;
  /** Whether a child begins with its parent's history. */
  forks?: boolean;
  /** Runs an external agent. Without this, a child is a session of this runtime. */
  run?(job: ExternalJob): Promise<ExternalAnswer>;
}

export const subagents: Registry<SubagentProvider> = { registry: 'subagent provider' };

/** A task for a new child. */
export interface Delegation extends Brief {
  task: string;
  /** The default is `spawn`. */
  provider?: string;
  name?: string;
  model?: string;
  /** How many levels the child may have below it. */
  maxDepth?: number;
  /** The child works in its own copy of the workspace, and its changes are merged back when it completes a turn. */
  isolated?: boolean;
}

/** One agent of a tree. */
export interface Member {
  id: string;
  parent: string | null;
  provider?: string;
  name?: string;
  title: string;
  status: Status;
}

/** A message from another agent or, with a `status`, the outcome of a child's turn. */
export interface Report {
  agent: string;
  status?: Data<'turn/ended'>['status'];
  text: string;
}

export interface WaitOptions {
  /** The children to wait for. The default is all of them. */
  agents?: string[];
  /** Give up after this long. */
  seconds?: number;
}

/** A tool call's view of its tree. A report that a call is given is delivered by that call's result, and only there. */
export interface Agents {
  readonly self: string;
  /** The agents of the whole tree. */
  list(): Promise<Member[]>;
  /** Gives the child's id once it is durable. Its outcome comes as a message unless a call waits for it. */
  start(delegation: Delegation): Promise<string>;
  /** Gives the text to a member of the tree at its next step, and starts a turn if it is idle. */
  send(agent: string, text: string): Promise<void>;
  /** Waits until a child has stopped working. */
  join(agent: string): Promise<Report[]>;
  /** Waits until one of these children, or of all, has something to report, or none is working. */
  wait(options?: WaitOptions): Promise<Report[]>;
  /** Cancels a child and its descendants. */
  stop(agent: string): Promise<Report[]>;
  /**
   * Reads a log that the whole tree shares, and adds what `decide` gives. No other agent, in any process, comes in
   * between. Gives all its records.
   */
  share<T>(name: string, decide: (records: T[]) => T[]): Promise<T[]>;
}
