import type { RecordedRequest } from '../projections/questions/recording.js';
import type { ModelEvent, ModelProvider } from '../seams/model.js';

type ModelDescription = Awaited<ReturnType<NonNullable<ModelProvider['describe']>>>;

/** The failure that ends an attempt for which the log has no outcome. */
const UNANSWERED: ModelEvent = {
  type: 'failure',
  code: 'interrupted',
  message: 'The recording has no answer to this request.',
  retry: 'no',
};

/** Returns a provider that opens no connection. Each attempt gets, at once, the outcome of `nextRequest()`. */
export function recordedModel(
  identity: Pick<ModelProvider, 'name' | 'codec'>,
  description: ModelDescription,
  nextRequest: () => RecordedRequest | undefined,
): ModelProvider {
  return {
    ...identity,
    keyVariable: 'the key',
    keyRequired: false,
    options: () => ({}),
    describe: async () => description,
    transport: async () => ({ status: 200, headers: {}, body: emptyBody() }),
    async *decode() {
      yield* outcomeEvents(nextRequest());
    },
  };
}

async function* emptyBody(): AsyncGenerator<never> {}

function outcomeEvents(request: RecordedRequest | undefined): ModelEvent[] {
  if (!request?.outcome) return [UNANSWERED];

  const { outcome, withheld, stoppedText } = request;
  const { usage } = outcome.data;
  const usageEvents: ModelEvent[] = usage ? [{ type: 'usage', usage }] : [];
  if (outcome.type === 'assistant/message') {
    return [...usageEvents, { type: 'reply', content: outcome.data.content, stop: outcome.data.stop }];
  }

  const { error, retryInMs, contextWindow } = outcome.data;
  const retry = retryInMs === undefined ? 'no' : 'yes';
  const streamed: ModelEvent[] = stoppedText ? [{ type: 'text', text: stoppedText }] : [];
  const failure: ModelEvent = { type: 'failure', ...error, retry, retryAfterMs: 0, blames: withheld, contextWindow };
  return [...streamed, ...usageEvents, failure];
}
