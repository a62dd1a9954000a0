import { type Call, callsOf, textOf } from '../../../events/content.js';
import { callTitle } from '../../../events/texts.js';
import type { Event } from '../../../events/vocabulary.js';
import { describeEvent } from '../../../events/vocabulary.js';
import { eventNotice } from '../../views/chat/notices.js';
import { oneLine } from '../../views/text.js';

const WIDTH = 110;
/** A descendant's line begins with its session's id. */
const CHILD_WIDTH = WIDTH - 15;
/** A refusal says how to allow the call, so it is given more room. */
const REFUSAL_WIDTH = 600;

type ToolResult = Extract<Event, { type: 'tool/result' }>['data'];

/** Gives the text that an event leaves on the screen, if any. `calls` are those of the latest reply. */
export function progressText(event: Event, calls: Call[]): string | undefined {
  switch (event.type) {
    case 'assistant/message':
      // A reply without calls is the answer, which goes to stdout.
      return callsOf(event.data.content).length > 0 ? textOf(event.data.content).trim() : undefined;
    case 'tool/started':
      return callLine(event.data.call, calls).trimEnd();
    case 'tool/result':
      return event.data.outcome === 'ok' ? undefined : failureText(event.data, calls);
    case 'wakeup/set':
      return `A wake-up is set for ${event.data.at}. "verbatim resume ${event.session}" stays for it.`;
    case 'turn/ended':
      return event.data.status === 'interrupted' ? 'The last turn was cut off. Its log has been repaired.' : undefined;
    default:
      return noticeText(event);
  }
}

/** Gives the lines that a descendant's event leaves. Several descendants run at once, so each line stands alone. */
export function childProgressLines(event: Event): string[] {
  return childActivity(event).map((text) => `  ${event.session} ${oneLine(text, CHILD_WIDTH)}`);
}

function callLine(id: string, calls: Call[]): string {
  const matching = calls.filter((call) => call.id === id);
  return matching.map((call) => `→ ${oneLine(callTitle(call), WIDTH)}\n`).join('');
}

function failureText({ outcome, call, content, denied }: ToolResult, calls: Call[]): string {
  const output = textOf(content).replace(/<\/agent>$/, '');
  const lastLine = output.trimEnd().split('\n').at(-1) ?? '';
  const cause = denied ? 'The sandbox may have denied this.' : lastLine;

  // A refused call never started, so its own line has not been shown.
  if (outcome === 'refused') return `${callLine(call, calls)}  ✗ ${oneLine(cause, REFUSAL_WIDTH)}`;
  return `  ✗ ${oneLine(cause, WIDTH)}`;
}

function noticeText(event: Event): string | undefined {
  const notice = eventNotice(event);
  return notice?.kind === 'warning' ? `Warning: ${notice.text}` : notice?.text;
}

function childActivity(event: Event): string[] {
  if (event.type === 'assistant/message') return callsOf(event.data.content).map((call) => `→ ${callTitle(call)}`);
  if (event.type === 'external/activity') return [`→ ${event.data.text}`];
  if (event.type === 'host/refused') return [describeEvent(event)];
  // A fork begins by closing the turn that it inherits, which is no news.
  if (event.type === 'turn/ended' && event.data.status !== 'interrupted') return [describeEvent(event)];
  return [];
}
