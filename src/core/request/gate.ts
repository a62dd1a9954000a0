import { VerbatimError } from '../../events/errors.js';
import type { Settings } from '../../events/settings.js';
import type { EventOf, Header, Route, View } from '../../events/vocabulary.js';
import { planRequest } from '../../projections/selectors/request-plan.js';
import { effectiveWindow, estimateTokens, isSendable, weighRequest } from '../../projections/selectors/request-size.js';
import type { State } from '../../projections/session/state.js';
import type { Gate } from '../../seams/loop.js';
import type { LogWriter } from '../log/log-writer.js';
import { once } from '../turn/once.js';
import type { StepContext } from '../turn/step-context.js';
import { attempt } from './attempt.js';

/** Opens the only road to a model: project the log, check the limits, commit, send. */
export function openGate(step: StepContext): Gate {
  return { commit: (view, purpose) => commitRequest(step, view, purpose) };
}

async function commitRequest(step: StepContext, view: View, purpose: string): ReturnType<Gate['commit']> {
  const { log, setup, builder, signal } = step;
  await step.tree?.checkSpend(step);
  signal.throwIfAborted();
  checkStepLimit(log.state, setup.settings);

  const { sideOptions } = setup;
  const isSideRequest = sideOptions && purpose !== 'step';
  const header = logHeader(log, isSideRequest ? { ...setup.header, options: sideOptions } : setup.header);
  const plan = planRequest(log.state, { header, view }, setup.pluginCodecs);
  if (!plan) {
    throw new VerbatimError('plugin', `Provider ${setup.provider.name} names a codec that this release lacks.`);
  }
  const weight = weighRequest(log.state, setup.header, plan.entries);
  checkFitsWindow(log.state, setup.header.route, weight);

  const { revision } = log.state.history;
  const entryCount = plan.entries.length;
  const body = await builder.build(plan);
  signal.throwIfAborted();
  // Reading an image takes time, in which another request of the loop may have changed what this one shows.
  const isStale = log.state.history.revision !== revision || plan.entries.length !== entryCount;
  if (isStale) return commitRequest(step, view, purpose);

  const n = log.state.requests.count + 1;
  const { bytes, sha256 } = body;
  log.append({
    type: 'request/sent',
    source: 'core',
    data: { n, purpose, header, settings: step.settingsSeq, view, bytes, sha256, weight },
  });
  await log.commit();
  return once(() => attempt(step, n, plan, body));
}

/** Throws if the turn has taken as many steps as it may. */
export function checkStepLimit(
  { turn }: Pick<State, 'turn'>,
  { maxSteps = Infinity }: Pick<Settings, 'maxSteps'>,
): void {
  if ((turn?.steps ?? 0) < maxSteps) return;
  throw new VerbatimError('max_steps', `The turn reached its limit of ${maxSteps} step${maxSteps === 1 ? '' : 's'}.`);
}

/** Some servers silently drop old messages, so a request that cannot fit is not sent. */
function checkFitsWindow(state: State, route: Route, weight: number): void {
  if (isSendable(state, route, weight)) return;

  const tokens = estimateTokens(state.requests, route, weight);
  const advice = 'Shorten the prompt or the instructions, or use a larger window.';
  throw new VerbatimError(
    'context_overflow',
    `The request needs about ${tokens} tokens, and the context window is ${effectiveWindow(state)}. ${advice}`,
  );
}

/** The event that each header was last found to equal, which saves encoding the header again at every step. */
const headerEvents = new WeakMap<Header, EventOf<'request/header'>>();

/** Logs a header unless it is the latest one in the log, and gives the `seq` of its event. */
function logHeader(log: LogWriter, header: Header): number {
  const { latest } = log.state.headers;
  const isLatest =
    latest && (headerEvents.get(header) === latest || JSON.stringify(latest.data) === log.encode(header));

  const event = isLatest ? latest : log.append({ type: 'request/header', source: 'core', data: header });
  headerEvents.set(header, event);
  return event.seq;
}
