import { createStore } from '@xstate/store';
import type { LiveDelta } from '../../../core/turn/step-context.js';
import { type Call, callsOf } from '../../../events/content.js';
import type { Event } from '../../../events/vocabulary.js';
import { callFromEvent } from '../../../events/vocabulary.js';
import type { Listeners } from '../../../session/options.js';
import { escapeControls, oneLine } from '../../views/text.js';
import { childProgressLines, progressText } from './progress-lines.js';
import { canDraw, ERASE_LINE } from './terminal.js';

/** A turn's progress on the screen. */
export interface Progress {
  listeners: Required<Omit<Listeners, 'onOutput'>>;
  /** While it is paused, as during a question to the user, its lines are kept back. */
  setPaused(isPaused: boolean): void;
}

interface Status {
  /** The calls of the latest reply. */
  calls: Call[];
  /** What is going on. */
  activity: string;
  /** The end of the text that is streaming. */
  streamed: string;
}

const IDLE: Status = { calls: [], activity: '', streamed: '' };
const ACTIVITIES = { text: 'writing', reasoning: 'thinking', call: 'calling a tool' };
const STREAMED_WIDTH = 60;
const USUAL_COLUMNS = 80;

/** Shows a turn's progress as lines and, on a terminal, as a status line under them. */
export function showProgress(stream: NodeJS.WriteStream): Progress {
  const store = createStore({
    context: IDLE,
    on: {
      logged: (status, { event }: { event: Event }) => afterEvent(status, event),
      streamed: (status, { delta }: { delta: LiveDelta }) => afterDelta(status, delta),
    },
  });
  const hasStatusLine = canDraw(stream);
  const releaseEvents = holdingWindowWarning();
  const erase = hasStatusLine ? ERASE_LINE : '';
  /** The lines that have come during a pause. */
  let keptBack: string[] | undefined;

  function writeLine(line: string): void {
    if (keptBack) keptBack.push(`${erase}${line}\n`);
    else stream.write(`${erase}${line}\n`);
  }

  function drawStatus(): void {
    if (!hasStatusLine || keptBack) return;
    stream.write(statusLine(store.getSnapshot().context, stream.columns || USUAL_COLUMNS));
  }

  store.subscribe(drawStatus);
  return {
    listeners: {
      onEvent(event) {
        const texts = releaseEvents(event).map((shown) => progressText(shown, store.getSnapshot().context.calls));
        for (const text of texts) if (text) writeLine(escapeControls(text));
        store.trigger.logged({ event });
      },
      onChildEvent(event) {
        for (const line of childProgressLines(event)) writeLine(line);
        drawStatus();
      },
      onDelta(delta) {
        if (hasStatusLine) store.trigger.streamed({ delta });
      },
    },
    setPaused(isPaused) {
      stream.write([erase, ...(keptBack ?? [])].join(''));
      keptBack = isPaused ? [] : undefined;
    },
  };
}

/**
 * Makes a function that takes each event and gives those to show now. The warning of an unknown window waits for the
 * model's first reply, so that a wrong address or key still ends in one line.
 */
function holdingWindowWarning(): (event: Event) => Event[] {
  let held: Event[] = [];
  return (event) => {
    if (event.type === 'model/described' && event.data.contextWindow === undefined) {
      held = [event];
      return [];
    }
    return event.type === 'assistant/message' ? [...held.splice(0), event] : [event];
  };
}

function afterEvent(status: Status, event: Event): Status {
  switch (event.type) {
    case 'request/sent':
      return { ...IDLE, activity: event.data.purpose === 'step' ? 'waiting for the model' : 'compacting' };
    case 'assistant/message':
      return { ...IDLE, calls: callsOf(event.data.content) };
    case 'call/made':
      return { ...status, calls: [...status.calls, callFromEvent(event)] };
    case 'tool/started':
      return { ...status, activity: 'running' };
    case 'request/failed':
      return event.data.retryInMs ? { ...IDLE, activity: 'waiting to try again; Ctrl-C stops' } : IDLE;
    case 'turn/ended':
      return IDLE;
    default:
      return status;
  }
}

function afterDelta(status: Status, delta: LiveDelta): Status {
  const activity = ACTIVITIES[delta.type];
  const earlier = status.activity === activity ? status.streamed : '';
  return { ...status, activity, streamed: `${earlier}${delta.text}`.slice(-STREAMED_WIDTH) };
}

/** Wrapping is off while the line is drawn, since wide characters could spill onto a line that is not erased. */
function statusLine({ activity, streamed }: Status, columns: number): string {
  const text = activity && oneLine(`${activity}… ${streamed}`, columns - 1);
  const dimmed = `\x1b[2m${text}\x1b[22m`;
  const unwrapped = `\x1b[?7l${dimmed}\x1b[?7h`;
  return `${ERASE_LINE}${unwrapped}`;
}
