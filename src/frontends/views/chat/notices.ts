import { NEWS_FRAME } from '../../../events/agent-frame.js';
import { textOf } from '../../../events/content.js';
import type { Event, EventOf } from '../../../events/vocabulary.js';
import { describeEvent } from '../../../events/vocabulary.js';
import { withoutPageSource } from './error-pages.js';

/** A line for the user that is no part of the conversation. */
export interface Notice {
  kind: 'notice' | 'warning' | 'error';
  text: string;
}

/** Returns what an event outside the conversation has to tell the user. Most events have nothing to tell. */
export function eventNotice(event: Event): Notice | undefined {
  switch (event.type) {
    case 'request/failed':
      return retryNotice(event);
    case 'history/compacted':
      return notice([describeEvent(event), event.data.warning].filter(Boolean).join(' Warning: '));
    case 'history/withheld':
    case 'session/adopted':
    case 'session/noted':
    case 'history/rewritten':
    case 'host/reached':
    case 'repair/noted':
    case 'repair/answered':
    case 'repair/unquoted':
      return notice(describeEvent(event));
    case 'session/warned':
      return warning(event.data.text);
    case 'host/refused':
      return warning(describeEvent(event));
    case 'compaction/failed':
      // When an urgent compaction fails, the turn ends with an error that says why.
      return event.data.urgent ? undefined : warning(describeEvent(event));
    case 'model/described':
      return warning(event.data.warning);
    case 'inbox/added':
      return newsNotice(event);
    case 'context/added':
      return event.source === 'plugin:todo' ? todoNotice(event) : warning(event.data.warning);
    default:
      return undefined;
  }
}

const notice = (text: string): Notice => ({ kind: 'notice', text });

const warning = (text?: string): Notice | undefined => (text ? { kind: 'warning', text } : undefined);

function retryNotice({ data: { retryInMs, error } }: EventOf<'request/failed'>): Notice | undefined {
  if (retryInMs === undefined) return undefined;

  const message = withoutPageSource(error.message);
  const cause = message.endsWith('.') ? message : `${message}.`;
  const delay = retryInMs ? ` in ${(retryInMs / 1000).toFixed(1)} s` : '';
  return notice(`${cause} Trying again${delay}.`);
}

/** A tool's news, such as the end of a job, is the first line within its frame. */
function newsNotice({ source, data }: EventOf<'inbox/added'>): Notice | undefined {
  if (data.kind !== 'context' || !source.startsWith('plugin:')) return undefined;
  const [frame, news] = textOf(data.content).split('\n');
  return frame === NEWS_FRAME && news ? notice(news) : undefined;
}

/** The first two lines and the last one frame the list for the model, so the user is shown only the items. */
function todoNotice(event: EventOf<'context/added'>): Notice {
  const items = textOf(event.data.content).split('\n').slice(2, -1);
  return notice(items.join('\n'));
}
