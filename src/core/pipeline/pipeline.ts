import type { Call } from '../../events/content.js';
import { meantCall } from '../../events/deferred-call.js';
import { VerbatimError } from '../../events/errors.js';
import type { Data } from '../../events/vocabulary.js';
import type { Admitted, Pipeline } from '../../seams/loop.js';
import { type Activity, recorded } from '../files/session-recorder.js';
import { once } from '../turn/once.js';
import type { StepContext } from '../turn/step-context.js';
import { callActivity, hookActivity } from './activities.js';
import { admit } from './admission.js';
import { execute } from './execute.js';
import { withHooksChanges } from './hooked-write.js';
import type { ResultListener } from './nested-calls.js';
import { recordResult } from './record.js';
import type { PendingResult } from './result.js';
import { withFittedImages } from './result-images.js';
import { runAfterHooks } from './tool-hooks.js';
import type { ValidCall } from './validate.js';

/** Opens the only road to a tool: validate, permit, approve, execute, transform, record. */
export function openPipeline(step: StepContext, onResult?: ResultListener): Pipeline {
  const { log, setup, signal } = step;

  async function admitCall(id: string): Promise<Admitted | undefined> {
    signal.throwIfAborted();
    const call = log.state.turn?.calls.get(id)?.call;
    if (!call) throw new VerbatimError('invariant', `Call ${id} is not open.`);

    const verdict = await admit(step, call);
    if ('refusal' in verdict) {
      settle(call, 'refused', { output: { text: verdict.refusal }, source: verdict.source });
      return undefined;
    }
    return { start: () => start(call, verdict) };
  }

  async function start(call: Call, valid: ValidCall): Promise<() => Promise<void>> {
    signal.throwIfAborted();
    const replaced = valid.call === call ? undefined : valid.call.arguments;
    const started = log.append({ type: 'tool/started', source: 'core', data: { call: call.id, arguments: replaced } });
    const activity = callActivity(step, call, valid, started.seq);
    if (activity) await step.recorder?.logNoticed(signal);
    await log.commit();
    return once(() => run(call, valid, activity));
  }

  async function run(call: Call, valid: ValidCall, activity: Activity | false): Promise<void> {
    const executed = await recorded(step, activity, () => execute(step, call, valid, openPipeline));
    const hooked = await recorded(step, hookActivity(step, call, 'after'), () =>
      runAfterHooks(step, valid.call, { ...executed, seen: executed.output.seen }),
    );
    const result = await withFittedImages(await withHooksChanges(step, hooked), signal);
    settle(call, result.output.isError ? 'error' : 'ok', result);
  }

  function settle(call: Call, outcome: Data<'tool/result'>['outcome'], result: PendingResult): void {
    const event = recordResult(step, call, outcome, result);
    if (event) onResult?.(event);
  }

  return { overlap: (call) => setup.tools.get(meantCall(call).name)?.item.overlap ?? 1, admit: admitCall };
}
