import { providerName } from '../../events/model-name.js';
import type { Settings } from '../../events/settings.js';
import { addUsage, NO_USAGE, type Usage } from '../../events/usage.js';
import type { Data, Event, EventOf } from '../../events/vocabulary.js';

/** How the session is set up: its lineage, its settings and every header that it has used. */
export interface Headers {
  created?: Data<'session/created'>;
  /** The session at the start of the log: this one, or a fork's first origin. */
  firstSession?: string;
  /** The `seq` of the session's own first event. */
  startSeq: number;
  /** An external agent's name for its conversation. */
  externalHandle?: string;
  /** What an external agent has reported of its earlier turns. */
  externalUsage: Usage;
  /** The latest description of the model. */
  described?: Data<'model/described'>;
  /** The latest settings. */
  configured?: EventOf<'session/configured'>;
  /** The base URL that the user had given when each provider was last in the settings. */
  givenAddresses: Map<string, string | undefined>;
  bySeq: Map<number, EventOf<'request/header'>>;
  latest?: EventOf<'request/header'>;
}

/** The headers before any event. */
export const emptyHeaders = (): Headers => ({
  startSeq: 0,
  externalUsage: NO_USAGE,
  givenAddresses: new Map(),
  bySeq: new Map(),
});

/** Folds one event in. */
export function evolveHeaders(headers: Headers, event: Event): void {
  switch (event.type) {
    case 'session/created':
      headers.created = event.data;
      headers.startSeq = event.seq;
      headers.firstSession ??= event.session;
      headers.externalHandle = undefined;
      break;
    case 'session/configured':
      headers.configured = event;
      noteAddress(headers, event.data.settings);
      break;
    case 'session/adopted':
      forgetImported(headers);
      break;
    case 'model/described':
      headers.described = event.data;
      break;
    case 'request/header':
      headers.latest = event;
      headers.bySeq.set(event.seq, event);
      break;
    case 'external/opened':
      headers.externalHandle = event.data.handle;
      break;
    case 'external/ended': {
      const { usage } = event.data;
      if (usage) headers.externalUsage = addUsage(headers.externalUsage, { ...usage, usd: usage.usd ?? 0 });
      break;
    }
  }
}

function forgetImported(headers: Headers): void {
  headers.externalHandle = undefined;
  headers.givenAddresses.clear();
  if (headers.configured) noteAddress(headers, headers.configured.data.settings);
}

/** An address from the environment is not kept, because the environment is asked again. */
function noteAddress({ givenAddresses }: Headers, { model, baseUrl, baseUrlVariable }: Settings): void {
  givenAddresses.set(providerName(model), baseUrlVariable ? undefined : baseUrl);
}
