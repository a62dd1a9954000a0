import type { Call } from '../../events/content.js';
import { withdrawQuestion } from '../../permissions/approval.js';
import { permitCall } from '../../permissions/permit.js';
import { recorded } from '../files/session-recorder.js';
import type { StepContext } from '../turn/step-context.js';
import { hookActivity } from './activities.js';
import type { Refusal } from './result.js';
import { runBeforeHooks } from './tool-hooks.js';
import { type ValidCall, validate } from './validate.js';

type AdmissionContext = Pick<
  StepContext,
  | 'log'
  | 'setup'
  | 'secrets'
  | 'world'
  | 'user'
  | 'signal'
  | 'ended'
  | 'recorder'
  | 'saveRule'
  | 'callTracker'
  | 'worldForTools'
>;

/** Runs the first half of the pipeline: validate, permit, approve. */
export async function admit(context: AdmissionContext, call: Call): Promise<ValidCall | Refusal> {
  const work = () => decide(context, call);
  const verdict = await (context.callTracker?.whileAdmitting(work) ?? work());
  withdrawQuestion(context, call.id);
  return verdict;
}

async function decide(context: AdmissionContext, call: Call): Promise<ValidCall | Refusal> {
  const asGiven = await validate(context, call);
  if ('refusal' in asGiven) return asGiven;

  const hooked = await recorded(context, hookActivity(context, call, 'before'), () => runBeforeHooks(context, call));
  if ('refusal' in hooked) return hooked;

  const valid = hooked.call === call ? asGiven : await validate(context, hooked.call);
  if ('refusal' in valid) return valid;

  const { log, setup, world, user, signal, ended, saveRule, callTracker } = context;
  const preview = async () => valid.tool.item.preview?.(valid.input, context.worldForTools?.(world) ?? world);
  const reason = await permitCall(
    { log, world, user, signal, ended, saveRule, callTracker, rights: setup.rights, hostRules: setup.hostRules },
    { ...valid, tool: valid.tool.item, hookQuestions: hooked.questions, preview },
  );
  return reason === undefined ? valid : { refusal: `This call was refused: ${reason}`, source: 'core' };
}
