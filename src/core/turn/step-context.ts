import type { Observer } from 'rxjs';
import type { Call } from '../../events/content.js';
import type { Widening } from '../../events/rights.js';
import type { SessionHosts } from '../../permissions/hosts/session-hosts.js';
import type { Secrets } from '../../platform/secrets.js';
import type { Ambient } from '../../seams/ambient.js';
import type { Pipeline } from '../../seams/loop.js';
import type { Delta } from '../../seams/model.js';
import type { Agents } from '../../seams/subagent.js';
import type { User } from '../../seams/user.js';
import type { World } from '../../seams/world.js';
import type { SessionRecorder } from '../files/session-recorder.js';
import type { LogWriter } from '../log/log-writer.js';
import type { LiveOutput } from '../pipeline/live-output.js';
import type { BodyBuilder } from '../request/body-builder.js';
import type { StepSetup } from './step-setup.js';

/** A piece of a reply as it streams. If the request fails, its pieces are void. */
export interface LiveDelta extends Delta {
  session: string;
  request: number;
}

/** What a step needs of the tree of agents that its session is in. */
export interface TreeAccess {
  /** Throws if the tree may spend no more. */
  checkSpend(step: StepContext): Promise<void>;
  /** Gives a tool its `agents`. The inbox items that the tool takes into its result are added to `takes`. */
  agentsFor(step: StepContext, source: `plugin:${string}`, takes: number[]): Agents;
}

/** Follows the calls that have not started, to tell when all of them wait for an answer from outside. */
export interface CallTracker {
  whileAdmitting<T>(admit: () => Promise<T>): Promise<T>;
  whileWaiting(wait: () => Promise<unknown>): Promise<void>;
}

/** What an open session gives its turns. */
export interface SessionParts {
  log: LogWriter;
  /** The world under the latest rights. A step keeps the world that it began with. */
  readonly world: World;
  /** Gives a world as tools see it, if that differs from how it is. */
  worldForTools?(world: World): World;
  /** Opens a world with wider rights, for as long as `use` runs. A replay has none. */
  withWiderWorld?<T>(widening: Widening | 'unconfined', use: (world: World) => Promise<T>): Promise<T>;
  /** Decides on the connections of each call. A replay makes none. */
  hosts?: SessionHosts;
  /** Records what changes in the workspace. A replay has none, and neither has a session that has turned it off. */
  readonly recorder?: SessionRecorder;
  user?: User;
  /** A replay has none, because it asks nobody. */
  callTracker?: CallTracker;
  /** Adds an allow rule to the user's config. */
  saveRule?(rule: string): Promise<void>;
  /** Hears what running commands write. It is missing if nobody listens. */
  onOutput?(output: LiveOutput): void;
  secrets: Secrets;
  ambient: Ambient;
  builder: BodyBuilder;
  deltas: Observer<LiveDelta>;
  /** A replay has no tree. */
  tree?: TreeAccess;
  /** Whether the session has been told to close, which ends whatever its tools have left running. */
  isClosing?(): boolean;
  /** Hands an open call to the pipeline's scheduler, and resolves when the call has its result. */
  runCall(pipeline: Pipeline, call: Call): Promise<void>;
}

/** All that one step has. The gate and the pipeline get the whole, and their parts pick what they use. */
export interface StepContext extends SessionParts {
  setup: StepSetup;
  /** The `seq` of the settings that `setup` was made from. */
  settingsSeq: number;
  signal: AbortSignal;
  /** Whether the turn has ended, with an outcome logged for whatever was still in flight. */
  ended(): boolean;
}
