import { Mutex } from 'async-mutex';
import { messageOf } from '../../../events/errors.js';
import type { OpenSessions } from '../../open-sessions/open-sessions.js';
import { buildChat, type CallItem, type ChangesItem, type ChatItem } from '../../views/chat.js';
import { createLiveStore, currentActivity, type FeedUpdate, lastSeq } from '../../views/live.js';
import type { Display } from '../screen/display.js';
import { itemLines, questionLines } from './transcript.js';

/** How many past events are shown of a session that is resumed. */
const PAST_EVENTS = 200;
const KEPT_EVENTS = 5000;

const isRunningCall = (item: ChatItem): item is CallItem => item.kind === 'call' && !item.result;

/** Keeps the display up to date with one session. */
export class SessionFollower {
  readonly #sessions: OpenSessions;
  readonly #display: Display;
  readonly #id: string;
  readonly #stopped = new AbortController();
  readonly #live = createLiveStore(KEPT_EVENTS);
  /** The items, questions and errors that are in the transcript. Each is printed only once. */
  readonly #printed = new Set<string>();
  readonly #overviewMutex = new Mutex();
  #isOverviewStale = false;
  /** The count of a turn's changes, while it is under way. */
  #counting: Promise<void> | undefined;
  #chat = buildChat([]);

  constructor(sessions: OpenSessions, display: Display, id: string) {
    this.#sessions = sessions;
    this.#display = display;
    this.#id = id;
  }

  /** Prints the end of the log, and resolves. Then it shows all that happens until `stop`. It prints its own errors. */
  async start(): Promise<void> {
    try {
      const events = await this.#sessions.feed.events(this.#id, PAST_EVENTS);
      const hasEarlierEvents = (events[0]?.seq ?? 1) > 1;
      if (hasEarlierEvents) this.#display.printNote(`… "verbatim log ${this.#id}" has what came before.`);
      this.#show({ events });
      void this.#follow(lastSeq({ events }));
      while (this.#counting) await this.#counting;
    } catch (error) {
      if (!this.#stopped.signal.aborted) this.#printError(messageOf(error));
    }
  }

  stop(): void {
    this.#stopped.abort();
  }

  async #follow(after: number): Promise<void> {
    const { signal } = this.#stopped;
    try {
      for await (const update of this.#sessions.feed.follow(this.#id, after, signal)) {
        if (signal.aborted) return;
        this.#show(update);
      }
    } catch (error) {
      if (!signal.aborted) this.#printError(messageOf(error));
    }
  }

  #show(update: FeedUpdate): void {
    this.#live.trigger.updated({ update });
    const live = this.#live.getSnapshot().context;

    // Most updates only extend the draft, which changes neither the chat nor the totals.
    const isDraftOnly = update.events.length === 0 && !update.presence;
    if (!isDraftOnly) this.#chat = buildChat(live.events);
    this.#printFinishedItems();

    const question = live.presence?.asks[0];
    if (question) this.#printOnce(question.id, () => this.#display.print(questionLines(question, this.#id)));
    if (live.presence?.fault) this.#printError(live.presence.fault);

    const { items, waiting } = this.#chat;
    const activity = currentActivity(live);
    this.#display.screen.trigger.set({
      change: { runningCalls: items.filter(isRunningCall), question, waitingInput: waiting, activity },
    });
    if (!isDraftOnly) this.#refreshOverview();
  }

  /** What follows a running call or a count of changes waits for it, so that the transcript keeps the order of the log. */
  #printFinishedItems(): void {
    for (const item of this.#chat.items) {
      if (isRunningCall(item) || this.#counting) return;
      this.#printOnce(item.key, () => {
        if (item.kind === 'changes') this.#counting = this.#printTotal(item);
        else this.#display.print(itemLines(item));
      });
    }
  }

  async #printTotal({ seq }: ChangesItem): Promise<void> {
    const total = await this.#sessions.fileChanges.turnTotal(this.#id, seq).then(
      ({ text }) => text,
      (error) => `Files have changed, and could not be counted: ${messageOf(error)}`,
    );
    this.#counting = undefined;
    if (this.#stopped.signal.aborted) return;

    if (total) this.#display.printNote(total);
    this.#printFinishedItems();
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
      const overview = await this.#sessions.overviews.read(this.#id);
      if (!signal.aborted) this.#display.screen.trigger.set({ change: { overview } });
    } catch (error) {
      if (!signal.aborted) this.#printError(messageOf(error));
    }
  }

  #printError(message: string): void {
    this.#printOnce(message, () => this.#display.printError(message));
  }

  #printOnce(key: string, print: () => void): void {
    if (this.#printed.has(key)) return;
    this.#printed.add(key);
    print();
  }
}
