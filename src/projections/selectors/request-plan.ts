import type { Codec, Plan } from '../../codecs/codec.js';
import { editPlan } from '../../codecs/edit-plan.js';
import { BUILT_IN_CODECS, findCodec } from '../../codecs/known-codecs.js';
import { VerbatimError } from '../../events/errors.js';
import type { Data } from '../../events/vocabulary.js';
import { selectEntries, withheldFrom } from '../session/history.js';
import type { State } from '../session/state.js';

/** Resolves a request's header and view against the log. Gives undefined if the header's codec is not to be had. */
export function planRequest(
  state: Pick<State, 'headers' | 'history' | 'pluginCodecs'>,
  request: Pick<Data<'request/sent'>, 'header' | 'view' | 'probe'>,
  pluginCodecs: readonly Codec[] = state.pluginCodecs ?? [],
): Plan | undefined {
  const { headers, history } = state;
  const header = headers.bySeq.get(request.header);
  if (!header) throw new VerbatimError('invariant', `Event ${request.header} is not a header.`);

  const codec = findCodec(BUILT_IN_CODECS, header.data.codec) ?? findCodec(pluginCodecs, header.data.codec);
  if (!codec) return undefined;

  const entries = selectEntries(history, request.view);
  const plan = { codec, header, entries, withheld: withheldFrom(history, header.data.route) };
  return request.probe === undefined ? plan : editPlan(plan, history.probes.get(request.probe) ?? []);
}
