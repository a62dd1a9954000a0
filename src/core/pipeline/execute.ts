import type { Call } from '../../events/content.js';
import type { Rights } from '../../events/rights.js';
import type { Registered } from '../../kernel/plugin.js';
import { canEscalate } from '../../permissions/escalation.js';
import type { GateCall } from '../../permissions/hosts/call-gate.js';
import { accessOf } from '../../permissions/permit.js';
import { looksDenied, withEscalationHint } from '../../permissions/sandbox-denial.js';
import { unlessAborted } from '../../platform/abort.js';
import { hashesKnownAt } from '../../projections/session/seen-files.js';
import type { State } from '../../projections/session/state.js';
import type { HostGate } from '../../seams/network.js';
import type { Tool, ToolContext } from '../../seams/tools.js';
import type { World } from '../../seams/world.js';
import { openNotify } from '../log/notify.js';
import { projectorFor } from '../log/plugin-projections.js';
import { openWakeups } from '../log/wakeups.js';
import { pluginSource } from '../turn/plugin-source.js';
import type { StepContext } from '../turn/step-context.js';
import { streamOutput } from './live-output.js';
import { type OpenPipeline, ToolSubcalls } from './nested-calls.js';
import { isMadeByTool, keptOutputName, outputLimit } from './output-limit.js';
import { outputOrError, type PendingResult } from './result.js';
import type { ValidCall } from './validate.js';

/** A call while its tool runs. */
interface RunningCall {
  id: string;
  tool: Registered<Tool>;
  /** The inbox items that the tool has taken into its result. */
  takes: number[];
  nested: ToolSubcalls;
  gate: HostGate | undefined;
}

/** Runs a call's tool. The calls that the tool makes in turn go through a pipeline from `openPipeline`. */
export async function execute(
  step: StepContext,
  { id }: Call,
  valid: ValidCall,
  openPipeline: OpenPipeline,
): Promise<PendingResult> {
  const { tool, body, escalation } = valid;
  const { hosts } = step;
  const { rights } = step.setup;
  const source = pluginSource(tool);
  const takes: number[] = [];
  const nested = new ToolSubcalls(step, openPipeline, { source, parent: id });
  const gate = hosts?.beginCall(describeForGate(id, valid));
  const runIn = (world: World) => body(toolContext({ ...step, world }, { id, tool, takes, nested, gate }));

  const output = await outputOrError(async () => {
    step.signal.throwIfAborted();
    try {
      if (escalation && step.withWiderWorld) return await step.withWiderWorld(escalation.widening, runIn);
      return await runIn(step.world);
    } catch (error) {
      // The items that the tool took are not in its result, so they must stay in the inbox.
      takes.length = 0;
      throw error;
    }
  });
  await nested.end();

  const refusedHosts = gate && hosts?.endCall(gate);
  // Code takes an output for data, so the refusals of its calls wait for the result of the code itself.
  const tellsOfHosts = gate && hosts && !isMadeByTool(step.log.state, id);
  const noted = tellsOfHosts ? hosts.withRefusals(output, gate) : output;

  if (mayRetryWithWiderRights(valid, rights) && looksDenied(output, rights, refusedHosts)) {
    return { output: withEscalationHint(noted), source, takes, denied: true };
  }
  return { output: noted, source, takes };
}

function describeForGate(id: string, { tool, input }: ValidCall): GateCall {
  const runs = accessOf(tool.item, input) === 'run';
  return { id, runs, command: runs && typeof input.command === 'string' ? input.command : undefined };
}

const mayRetryWithWiderRights = ({ tool, escalation }: ValidCall, rights: Rights) =>
  !escalation && !rights.plan && canEscalate(tool.item, rights);

/** The `seq` of the event that made a call. For a call of the model's own, that is its reply. */
const seqOfCall = ({ turn, seq }: State, id: string) => (turn?.calls.get(id)?.made ?? turn?.reply)?.seq ?? seq;

function toolContext(step: StepContext, { id, tool, takes, nested, gate }: RunningCall): ToolContext {
  const { log, setup, world, signal } = step;
  const source = pluginSource(tool);
  return {
    world: step.worldForTools?.(world) ?? world,
    signal,
    get agents() {
      if (!step.tree) throw new Error('This session is in no tree.');
      return step.tree.agentsFor(step, source, takes);
    },
    model: setup.settings.model,
    rights: setup.rights,
    gate,
    ask: (question, options) =>
      unlessAborted(signal, () => step.user?.onQuestion?.({ session: log.lease.session, question, options, signal })),
    wakeups: openWakeups(step, source),
    showOutput: streamOutput(step, log.lease.session, id),
    notify: openNotify(step, source),
    maxOutputBytes: outputLimit(log.state, setup.header, id),
    isForCode: isMadeByTool(log.state, id),
    call: (name, input) => nested.call(name, input),
    async keptOutput(name) {
      const ref = log.state.history.keptOutputs.find((kept) => keptOutputName(kept) === name);
      return ref && log.readBlob(ref);
    },
    lastSeen: (path) => log.state.seenFiles.get(path)?.hashes,
    seenBeforeCall: (path) => hashesKnownAt(log.state.seenFiles, path, seqOfCall(log.state, id)),
    project: projectorFor(log, setup.projections),
    log(name, data) {
      if (!step.ended()) log.append({ type: `plugin:${tool.plugin}/${name}`, source, data });
    },
  };
}
