import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { messageOf, systemCode } from '../../events/errors.js';
import type { JsonObject } from '../../events/fields.js';
import { parseObject } from '../../events/json.js';
import { followTail } from '../../platform/tail.js';
import type { ExternalJob, SubagentProvider } from '../../seams/subagent.js';
import type { Program, World } from '../../seams/world.js';

/** An agent may write as much in one turn as a model may in one response. */
const MAX_OUTPUT_MIB = 256;

/** How long the last output of a program that has exited gets to arrive. */
const DRAIN_MS = 100;

/** The part of a subagent provider that knows how to talk to one kind of program. */
export type ExternalAgent = Pick<SubagentProvider, 'capabilities' | 'run'>;

/** How to start an external agent. */
export interface AgentCommand {
  command: string;
  args: string[];
  env: Record<string, string>;
}

/** An external agent's program that has been started. */
export interface AgentProcess extends Program {
  /** Resolves once the program is gone, with the error to report if it has not answered by then. It never rejects. */
  exitReport: Promise<string>;
}

/** Starts an external agent's program, and ends it if it writes too much. */
export function startAgent(world: World, { command, args, env }: AgentCommand): AgentProcess {
  const program = world.spawn(command, args, env);
  const stderrTail = followTail(program.stderr);
  const hasWrittenTooMuch = limitOutput(program);

  async function reportExit(): Promise<string> {
    const exit = await program.exited;
    // A process that the program left running may hold the pipe open, so the output is ended by hand.
    await setTimeout(DRAIN_MS);
    program.stdout.push(null);

    if (hasWrittenTooMuch()) return `${command} was ended, because it wrote more than ${MAX_OUTPUT_MIB} MiB.`;
    const how = typeof exit === 'number' ? `exited with code ${exit}` : `was ended by ${exit}`;
    return `${command} ${how} before it had answered. ${stderrTail()}`.trim();
  }

  return { ...program, exitReport: reportExit().catch((error) => describeStartFailure(command, error)) };
}

/** Runs a program that takes its input on stdin and writes JSON Lines, until it exits. Returns its exit report. */
export async function runJsonLinesAgent(
  job: ExternalJob,
  command: AgentCommand,
  onMessage: (message: JsonObject) => void,
): Promise<string> {
  job.signal.throwIfAborted();
  const program = startAgent(job.world, command);
  job.signal.addEventListener('abort', program.end);
  try {
    program.stdin.end(job.input);
    program.stdout.on('data', job.record);
    for await (const line of createInterface({ input: program.stdout })) onMessage(parseObject(line) ?? {});
    return await program.exitReport;
  } finally {
    job.signal.removeEventListener('abort', program.end);
    await program.end();
  }
}

/** Ends a program whose output passes the limit. Returns a function that says whether that has happened. */
function limitOutput(program: Program): () => boolean {
  let bytes = 0;
  const isOverLimit = () => bytes > MAX_OUTPUT_MIB * 2 ** 20;

  program.stdout.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (!isOverLimit()) return;
    program.stdout.removeAllListeners('data');
    program.end();
  });
  return isOverLimit;
}

function describeStartFailure(command: string, error: unknown): string {
  if (systemCode(error) !== 'ENOENT') return `${command} could not be started: ${messageOf(error)}`;
  return `${command} was not found. Install it, or set its "command" under "subagents" in config.yaml.`;
}
