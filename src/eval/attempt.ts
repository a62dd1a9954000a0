import { trustAdvice } from '../config/layers/project.js';
import type { TurnOutcome } from '../core/turn/open-turn.js';
import { VerbatimError } from '../events/errors.js';
import type { Event } from '../events/vocabulary.js';
import type { Secrets } from '../platform/secrets.js';
import type { World } from '../seams/world.js';
import type { LiveSession } from '../session/live-session.js';
import type { SessionOptions } from '../session/options.js';
import type { AttemptResult } from './results.js';
import type { Task } from './tasks.js';
import { WorkspaceCopy } from './workspace-copy.js';

const DEFAULT_TIMEOUT_SECONDS = 1800;
const DEFAULT_VERIFY_TIMEOUT_SECONDS = 600;

/** How many characters of the verifier's output a result keeps. */
const KEPT_OUTPUT = 2000;
/** More is held until the output is masked, so that the cut cannot leave half of a key unmasked. */
const HELD_OUTPUT = 2 * KEPT_OUTPUT;

/** The codes of failures that say nothing about the agent. They stop the evaluation, and are not counted. */
const OUTAGES = [
  'auth',
  'quota',
  'rate_limit',
  'unreachable',
  'transport',
  'server_error',
  'store_failed',
  'lease_lost',
];

/** What an attempt needs from the runtime. */
export interface AttemptServices {
  open(options: SessionOptions): Promise<LiveSession>;
  secrets: Secrets;
}

interface AttemptOptions extends SessionOptions {
  signal: AbortSignal;
  onWarning?(text: string): void;
}

type AttemptOutcome = Omit<AttemptResult, 'key' | 'task' | 'preset' | 'repeat'>;

/** Runs a task in a fresh copy of its workspace, and then its verifier. Returns undefined if it is cancelled. */
export async function runAttempt(
  { open, secrets }: AttemptServices,
  task: Task,
  { onWarning, ...options }: AttemptOptions,
): Promise<AttemptOutcome | undefined> {
  const { signal } = options;
  const workspace = new WorkspaceCopy(task.workspace);
  const tally = new SessionTally();
  let session: LiveSession | undefined;
  try {
    workspace.fill();
    session = await open({
      ...options,
      cwd: workspace.path,
      onlyPrompted: true,
      // The workspace would be gone before an answer came.
      waitForApproval: undefined,
      maxSteps: task.maxSteps ?? options.maxSteps,
      timeout: task.timeout ?? options.timeout ?? DEFAULT_TIMEOUT_SECONDS,
      onEvent(event) {
        tally.visit(event);
        if (event.type === 'session/warned') onWarning?.(withoutCopy(event.data.text, workspace));
        options.onEvent?.(event);
      },
    });
    const turn = await session.run(task.prompt, { signal });
    if (turn.status === 'cancelled') return undefined;
    throwIfOutage(task, turn);

    for (const path of task.restore ?? []) workspace.restore(path);
    // The verifier runs code that the agent wrote, so it runs in the agent's sandbox.
    const verdict = await runVerifier(session.world, task, secrets, signal);
    if (!verdict) return undefined;
    return {
      model: tally.model,
      session: session.id,
      passed: verdict.passed,
      status: turn.status,
      steps: tally.steps,
      usage: turn.usage,
      output: verdict.output,
    };
  } finally {
    await session?.close();
    workspace.remove();
  }
}

/** Takes the copy's path out of a warning. The copy is soon gone, so the user can neither look into it nor trust it. */
function withoutCopy(warning: string, { path }: WorkspaceCopy): string {
  return warning.replace(trustAdvice(path), '--trust-project uses it.').replaceAll(`${path}/`, '');
}

function throwIfOutage(task: Task, { status, usage, error }: TurnOutcome): void {
  if (!error) return;
  const failedBeforeAnyRequest = status === 'failed' && usage.requests === 0;
  if (OUTAGES.includes(error.code) || failedBeforeAnyRequest) {
    throw new VerbatimError('unavailable', `The task ${task.name} could not be run: ${error.message}`);
  }
}

/** Returns undefined if the verifier is cancelled. */
async function runVerifier(world: World, task: Task, secrets: Secrets, signal: AbortSignal) {
  let output = '';
  const exit = await world.exec({
    command: task.verify,
    signal,
    timeoutMs: (task.verifyTimeout ?? DEFAULT_VERIFY_TIMEOUT_SECONDS) * 1000,
    onOutput(chunk) {
      output = (output + chunk).slice(-HELD_OUTPUT);
    },
  });
  if (exit.ended === 'cancel') return undefined;
  if (exit.ended === 'timeout') output += '[timed out]';

  return {
    passed: exit.ended === 'exit' && exit.code === 0,
    output: secrets.mask(output).slice(-KEPT_OUTPUT).toWellFormed(),
  };
}

/** Learns from a session's events which model it uses, and how many steps the model has answered. */
class SessionTally {
  model = '';
  steps = 0;
  readonly #stepRequests = new Set<number>();

  visit({ type, data }: Event): void {
    if (type === 'session/configured') this.model = data.settings.model;
    if (type === 'request/sent' && data.purpose === 'step') this.#stepRequests.add(data.n);
    if (type === 'assistant/message' && this.#stepRequests.has(data.request)) this.steps++;
  }
}
