import { setTimeout } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import { messageOf } from '../../../events/errors.js';
import type { Event } from '../../../events/vocabulary.js';
import type { OpenSessions } from '../../open-sessions/open-sessions.js';
import { endsLongTurn } from '../../views/chat/attention.js';
import { buildChat, type CallItem, type ChatItem, type ShellItem } from '../../views/chat/chat.js';
import { createLiveStore, currentActivity, type FeedUpdate, type LiveState, lastSeq } from '../../views/chat/live.js';
import { endsWithPlan } from '../../views/chat/plan.js';
import type { Display } from '../screen/display.js';
import type { ScreenState } from '../screen/screen-state.js';
import { TranscriptPrinter } from './printer.js';

/** How many past events are shown of a session that is resumed. */
const PAST_EVENTS = 200;
const KEPT_EVENTS = 5000;

/** After a stream has been drawn, the keyboard has the process to itself for this long. */
const pauseMsAfter = ({ draft }: FeedUpdate) => (draft ? 50 : 100);

const isRunningCall = (item: ChatItem) => item.kind === 'call' && !item.result;

/** Whether an update only extends a reply or an output, which changes neither the chat nor the totals. */
const isOnlyStreaming = ({ events, presence, work }: FeedUpdate) => events.length === 0 && !presence && !work;

function turnStart(events: Event[]): number | undefined {
  const last = events.findLast(({ type }) => type === 'turn/started' || type === 'turn/ended');
  return last?.type === 'turn/started' ? Date.parse(last.time) : undefined;
}

/** Keeps the display up to date with one session. */
export class SessionFollower {
  readonly #sessions: OpenSessions;
  readonly #display: Display;
  readonly #id: string;
  readonly #stopped = new AbortController();
  readonly #printer: TranscriptPrinter;
  readonly #live = createLiveStore(KEPT_EVENTS);
  readonly #overviewMutex = new Mutex();
  #isOverviewStale = false;
  /** The last event from before the session was shown. */
  #pastSeq = 0;

  constructor(sessions: OpenSessions, display: Display, id: string) {
    this.#sessions = sessions;
    this.#display = display;
    this.#id = id;
    this.#printer = new TranscriptPrinter(sessions, display, id, this.#stopped.signal);
  }

  /** Prints the end of the log, and resolves. Then it shows all that happens until `stop`. It prints its own errors. */
  async start(): Promise<void> {
    try {
      const events = await this.#sessions.feed.events(this.#id, PAST_EVENTS);
      const hasEarlierEvents = (events[0]?.seq ?? 1) > 1;
      if (hasEarlierEvents) this.#display.printNote(`… "verbatim log ${this.#id}" has what came before.`);
      this.#pastSeq = lastSeq({ events });
      await this.#show({ events });
      void this.#follow();
    } catch (error) {
      this.#printer.printError(messageOf(error));
    }
  }

  /** Resolves once the totals that have been asked for so far are on the screen. */
  untilTotalsShown(): Promise<void> {
    return this.#overviewMutex.waitForUnlock();
  }

  stop(): void {
    this.#stopped.abort();
  }

  async #follow(): Promise<void> {
    const { signal } = this.#stopped;
    try {
      for await (const update of this.#sessions.feed.follow(this.#id, this.#pastSeq, signal)) {
        if (signal.aborted) return;
        await this.#show(update);
        if (endsLongTurn(this.#live.getSnapshot().context.events, update.events)) this.#display.ringBell();
        if (isOnlyStreaming(update)) await setTimeout(pauseMsAfter(update));
      }
    } catch (error) {
      this.#printer.printError(messageOf(error));
    }
  }

  async #show(update: FeedUpdate): Promise<void> {
    this.#live.trigger.updated({ update });
    const live = this.#live.getSnapshot().context;
    const { screen } = this.#display;
    if (isOnlyStreaming(update)) return screen.trigger.set({ change: this.#showStreams(live) });

    const { items, waiting } = buildChat(live.events);
    // Printing may have to read diffs first, and what it prints must not stay below the transcript meanwhile.
    const running = items.filter((item) => this.#isRunning(item));
    const activity = currentActivity(live);
    screen.trigger.set({ change: activity?.draft ? { running } : { running, activity } });
    await this.#printer.printItems(this.#finishedItems(items));
    if (this.#stopped.signal.aborted) return;

    const question = live.presence?.asks[0];
    if (question) this.#printer.printQuestion(question);
    if (live.presence?.fault) this.#printer.printError(live.presence.fault);

    const change = {
      ...this.#showStreams(live),
      turnStartedAt: turnStart(live.events),
      question,
      waitingInput: waiting,
      endsWithPlan: endsWithPlan(live.events, items),
      work: live.work,
    };
    screen.trigger.set({ change });
    this.#refreshOverview();
  }

  /** Prints what is finished of a streaming reply, and gives the screen the rest. */
  #showStreams(live: LiveState): Partial<ScreenState> {
    const activity = currentActivity(live);
    const printedDraftLength = activity?.draft && this.#printer.printDraft(activity.draft);
    return { activity, printedDraftLength, outputs: live.outputs };
  }

  /** What follows a running call waits for it, to keep the order of the log. Nothing waits for a command of the user's. */
  #finishedItems(items: ChatItem[]): ChatItem[] {
    const firstRunning = items.findIndex(isRunningCall);
    return items.filter((item, index) => {
      const isHeldBack = firstRunning >= 0 && index > firstRunning && item.kind !== 'shell';
      return !isHeldBack && !this.#isRunning(item);
    });
  }

  /** A command of the user's that had no result when the session was opened has been cut off. */
  #isRunning(item: ChatItem): item is CallItem | ShellItem {
    return item.kind === 'shell' ? !item.result && item.seq > this.#pastSeq : isRunningCall(item);
  }

  /** Reads the totals in the background. One read serves all the updates that arrived while it waited its turn. */
  #refreshOverview(): void {
    this.#isOverviewStale = true;
    void this.#overviewMutex.runExclusive(() => this.#readOverviewIfStale());
  }

  async #readOverviewIfStale(): Promise<void> {
    const { signal } = this.#stopped;
    if (!this.#isOverviewStale || signal.aborted) return;
    this.#isOverviewStale = false;

    try {
      const overview = await this.#sessions.overviews.totals(this.#id);
      if (!signal.aborted) this.#display.screen.trigger.set({ change: { overview } });
    } catch (error) {
      this.#printer.printError(messageOf(error));
    }
  }
}
