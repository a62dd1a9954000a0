import type { ProposedChange } from '../events/approval-answer.js';
import type { Call } from '../events/content.js';
import type { Rights } from '../events/rights.js';
import type { Named, Registry } from '../kernel/plugin.js';
import type { HookSession } from './hook-session.js';
import type { HostGate } from './network.js';
import type { ReadProjection } from './projection.js';
import type { Agents } from './subagent.js';
import type { World } from './world.js';

/** Something that the model can call. `defineTool` makes one from a zod schema and a function. */
export interface Tool extends Named, ToolTraits {
  description: string;
  /** The JSON Schema of the arguments. */
  parameters: Record<string, unknown>;
  /** How many calls may run at once if a call of this tool is one of them. */
  overlap: number;
  /** The shape of the result, for code that calls the tool. */
  output?: ToolResultFormat;
  /** Whether another plugin's tool of the same name takes this one's place. */
  givesWay?: boolean;
  /** @internal Says whether the user must approve a call. `defineTool` makes it from the option of this name. */
  needsApproval?(input: unknown): Promise<boolean>;
  /** Validates the arguments and returns the function that runs the call. It fails if the arguments are wrong. */
  bind(input: unknown): Promise<ToolBody>;
  /** Works out what a call would do to a text file, for the user who is asked to approve it. It changes nothing. */
  preview?(input: unknown, world: World): Promise<ProposedChange | undefined>;
}

/** Runs one call, whose arguments have been validated. */
export type ToolBody = (context: ToolContext) => Promise<ToolOutput>;

/** How Verbatim offers a tool to the model, and what it checks before a call. */
export interface ToolTraits {
  /**
   * What a call does, either always or depending on its arguments. Plan mode refuses a tool that does not say.
   * The user's rules apply to the arguments named `path` and `command`.
   */
  access?: ToolAccess | ((input: Record<string, unknown>) => ToolAccess);
  /**
   * Makes every call wait for the user's approval, and returns what the user is asked.
   * The user can approve in advance with the rule `<tool>` or `<tool>(<subject>)`.
   *
   * @example
   * approval: ({ target }) => ({ title: `Deploy to ${target}`, subject: String(target) })
   */
  approval?(input: Record<string, unknown>): ToolApproval;
  /**
   * Makes this tool the model's way to all the other tools, as code mode does. The model is no longer offered
   * the others, and this tool reaches them with `context.call`. The text that the function returns is added to
   * this tool's description, so it should depend on `others` alone, or it will break the prompt cache.
   */
  wrapsTools?(others: Tool[]): string;
  /**
   * Lets the model retry a call with wider rights after the sandbox has denied its `command` argument.
   * Verbatim adds the arguments `sandbox_permissions` and `justification` to the schema, asks the user, and runs
   * the retry in a wider `context.world`. The tool never sees those two arguments.
   */
  escalates?: boolean;
  /**
   * Lets Verbatim tell the model only this tool's name, when a session has many such tools. The model then loads the
   * description and the schema when it needs them. MCP tools have this.
   */
  deferrable?: boolean;
}

/** `read` changes nothing but its session, `write` changes files, and `run` runs its `command` in the world. */
export type ToolAccess = 'read' | 'write' | 'run';

/** What the user is asked before a call runs. */
export interface ToolApproval {
  /** Says what the call will do. It may have several lines. */
  title: string;
  /** Identifies what is approved, such as a target or a hash. The rule `<tool>(<subject>)` allows it. */
  subject: string;
}

/** Turns the text of a tool's result into a value for code. */
export interface ToolResultFormat {
  /** The JSON Schema of the value. */
  schema: Record<string, unknown>;
  parse(text: string): unknown;
}

/** What a call returns. */
export interface ToolOutput {
  text: string;
  isError?: boolean;
  /**
   * Set this if the call waited for something, or found it still under way, as a poll does. The model may then repeat
   * the call for as long as that lasts, and is not taken to be in a loop.
   */
  isWaiting?: boolean;
  /** PNG, JPEG, GIF or WebP files, shown after the text and scaled if need be. A bad one makes the result an error. */
  images?: Uint8Array[];
  /**
   * The end of an output that was too long to hold in memory, of which `text` is then the start.
   * The model sees both, with the number of bytes that were left out between them.
   */
  tail?: OutputTail;
  /** A file that the call has shown or written. `ToolContext.lastSeen` gives its hashes from then on. */
  seen?: SeenFile;
}

/** A file as the model knows it. */
export interface SeenFile {
  /** The real path. */
  path: string;
  /** A text that tells this state of the file from another. The built-in tools give a hash of each line. */
  hashes: string;
  /** The call has written the file, and not only shown it. */
  isWritten?: boolean;
}

/** The end of an output whose middle the tool has dropped. */
export interface OutputTail {
  /** How many bytes lay between the start and this end. */
  skippedBytes: number;
  text: string;
}

/** What a tool can use during one call. */
export interface ToolContext {
  world: World;
  readonly agents: Agents;
  /** The model that has made the call, as `<provider>/<id>`. */
  model?: string;
  /** Aborts when the turn is cancelled or runs out of time. */
  signal: AbortSignal;
  /** The user's rules, for a tool that must leave denied files out of what a command finds. */
  rights: Rights;
  /** Decides which hosts this call may reach. Pass it to `world.exec`, or ask it before the tool itself connects. */
  gate?: HostGate;
  /** Asks the user a question. It returns undefined if nobody is there, or the user does not answer. */
  ask(question: string, options?: string[]): Promise<string | undefined>;
  /** Sets, lists and cancels the messages that wake the model at a later time. */
  readonly wakeups: Wakeups;
  /** Shows the user a piece of a command's output while the call runs. It is missing if nobody is watching. */
  showOutput?(chunk: Uint8Array): void;
  /** Leaves news for the model's next step, also after this call has ended. It starts no turn. */
  notify?: Notify;
  /**
   * How many bytes of this call's output reach the caller whole. Longer output has its middle cut out.
   * The number shrinks as the context window fills, so a tool that returns pages should size each page by it.
   */
  maxOutputBytes: number;
  /** Whether another tool has made this call. Code takes the text for data, so the text should hold no notes. */
  isForCode: boolean;
  /**
   * Reads what the log has kept of an earlier output that was cut. `name` is the `output:<id>` that the cut result
   * gave the model. It returns undefined if the session has no output of that name.
   */
  keptOutput(name: string): Promise<Uint8Array | undefined>;
  /** The hashes of a file's lines as the model last saw them, or undefined if it never has. */
  lastSeen?(realPath: string): string | undefined;
  /** The same, but without what a read has shown since this call was made, as one in the same reply does. */
  seenBeforeCall?(realPath: string): string | undefined;
  /**
   * Calls another tool through the pipeline. The model does not see the result.
   * A call that is still running when this call ends is cancelled.
   */
  call(name: string, input: unknown): Promise<CallResult>;
  /** Logs an event of type `plugin:<id>/<name>`. The model never sees it. */
  log(name: string, data: unknown): void;
  /** Reads logged events back, through a projection that a plugin has added. Do not change the state that it gives. */
  project: ReadProjection;
}

/**
 * Logs one line of news, which the user sees at once. `output` is a program's last output, which is quoted below it.
 * The function that it returns takes the news back, unless the model has had it.
 */
export type Notify = (news: string, output?: string) => () => void;

/** The logged result of a call that a tool or a loop has made. */
export interface CallResult {
  seq: number;
  isError: boolean;
  text: string;
  /** The parsed result, if the tool has an output schema and has not failed. Otherwise this is the text. */
  value: unknown;
}

/** A session's wake-ups. Each is an event in the log, so it survives a restart, and starts a turn when it is due. */
export interface Wakeups {
  /** Sets a wake-up and returns its id. It fails in a subagent, whose session is closed while it has no work. */
  set(when: WakeupTime, text: string): number;
  /** Cancels a wake-up. It fails if no wake-up with that id is pending. */
  cancel(id: number): void;
  /** Lists the wake-ups that are pending. */
  list(): Wakeup[];
}

/** When a wake-up is due: at a fixed time, or so many seconds from now. */
export type WakeupTime = { at: Date } | { seconds: number };

/** A message that the model will get at a later time. */
export interface Wakeup {
  id: number;
  /** When it is due, in ISO 8601. */
  at: string;
  text: string;
}

/** The registry to which a plugin adds its tools. */
export const tools: Registry<Tool> = {
  registry: 'tool',
  fields: { bind: 'function', description: 'string', parameters: 'object' },
  givesWay: (tool) => tool.givesWay === true,
};

/** Runs before and after the calls of every tool. */
export interface ToolHook extends Named {
  /** Returns a reason to refuse the call, or undefined to permit it, or the terms on which it may go on. */
  before?(call: Call, context: HookContext): BeforeHookResult | Promise<BeforeHookResult>;
  /** An external agent's calls pass no hook, so a hook with `before` forbids such agents unless this is set. */
  sparesExternalAgents?: boolean;
  /** Returns the output that the model should see instead, or undefined to leave the output as it is. */
  after?(
    call: Call,
    output: ToolOutput,
    context: AfterHookContext,
  ): ToolOutput | undefined | Promise<ToolOutput | undefined>;
}

type BeforeHookResult = string | CallVerdict | undefined;

/** The terms on which a hook lets a call go on. The user's rules still apply. */
export interface CallVerdict {
  /** The reason for which the user must approve the call. */
  question?: string;
  /** The arguments that the call has from here on. They are validated again, and logged with the call's start. */
  input?: Record<string, unknown>;
}

/** What a tool hook can use. */
export type HookContext = Pick<ToolContext, 'world' | 'signal'> & { session?: HookSession };

/** What a tool hook can use after a call. */
export type AfterHookContext = HookContext & Pick<ToolContext, 'isForCode'>;

/** The registry to which a plugin adds its tool hooks. */
export const toolHooks: Registry<ToolHook> = { registry: 'tool hook' };
