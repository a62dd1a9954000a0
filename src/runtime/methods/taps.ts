import { checkTags, type Tags } from '../../events/tags.js';
import { collectSecrets } from '../../foreign/secrets.js';
import type { Fetch } from '../../foreign/tap/fetch/model-request.js';
import { Recorders } from '../../foreign/tap/fetch/recorders.js';
import { recordingFetch } from '../../foreign/tap/fetch/recording-fetch.js';
import { replayingFetch } from '../../foreign/tap/fetch/replaying-fetch.js';
import { findRecording } from '../../foreign/tap/replay/find-recording.js';
import { TapPlayer, type TapReplay, type TapReplayOptions } from '../../foreign/tap/replay/player.js';
import { PriceList } from '../../providers/model/facts/price-list.js';
import { configuredPrices } from '../archive.js';
import type { SessionRunner } from '../session-runner.js';

export interface TapOptions {
  /** Sends the requests. The default is the global `fetch`. */
  fetch?: Fetch;
  /** Keeps the bytes of every response, and not only those of a failed one. */
  keepResponses?: boolean;
  /** Labels for every session of this tap, such as `{ user: '42' }`. */
  tags?: Tags;
  /** Hears of a request that was sent but could not be recorded. */
  onNotice?(text: string): void;
}

/** A `fetch` that logs each request to a model. */
export interface Tap {
  fetch: Fetch;
  /** The ids of the sessions so far, in order. */
  sessions(): string[];
  /** Waits for the responses that are on their way, and closes the sessions. Later requests pass unrecorded. */
  close(): Promise<void>;
}

export interface ReplayingTapOptions extends TapReplayOptions {
  /** Tapped sessions, or the paths of their exports. */
  replay: string | string[];
}

/** A `fetch` that answers from a recording. */
export interface ReplayingTap {
  fetch: Fetch;
  /** Says how the requests so far compare with the recording. */
  report(): Promise<TapReplay>;
}

function isForReplay(options: TapOptions | ReplayingTapOptions): options is ReplayingTapOptions {
  return 'replay' in options && options.replay !== undefined;
}

/** The taps of one runtime. */
export class Taps {
  readonly #runner: SessionRunner;
  readonly #open = new Set<Recorders>();

  constructor(runner: SessionRunner) {
    this.#runner = runner;
    runner.beforeClosing(() => this.#close());
  }

  open(options?: TapOptions): Tap;
  open(options: ReplayingTapOptions): ReplayingTap;
  open(options: TapOptions | ReplayingTapOptions = {}): Tap | ReplayingTap {
    this.#runner.liveStore();
    return isForReplay(options) ? this.#replaying(options) : this.#recording(options);
  }

  async #close(): Promise<void> {
    await Promise.all([...this.#open].map((recorders) => recorders.close()));
  }

  #recording({ fetch = globalThis.fetch, keepResponses, tags, onNotice = () => {} }: TapOptions): Tap {
    checkTags(tags);
    const { env, services } = this.#runner;
    const { store, ambient, configLoader } = services;
    const sessions: string[] = [];
    const recorders = new Recorders(
      { store, ambient, secrets: collectSecrets(env) },
      {
        cwd: process.cwd(),
        prices: configuredPrices(configLoader.defaults),
        priceList: new PriceList(env),
        keepResponses,
        tags,
        warn: onNotice,
        onSession: (id) => void sessions.push(id),
      },
    );
    this.#open.add(recorders);

    return {
      fetch: recordingFetch(fetch, (upstream, exchange) => recorders.record(upstream, exchange)),
      sessions: () => [...sessions],
      close: () => recorders.close().finally(() => this.#open.delete(recorders)),
    };
  }

  #replaying({ replay, ...options }: ReplayingTapOptions): ReplayingTap {
    const { env, liveStore } = this.#runner;
    const load = async () =>
      new TapPlayer(await findRecording(liveStore(), [replay].flat()), collectSecrets(env), options);

    let loading: Promise<TapPlayer> | undefined;
    const player = () => {
      loading ??= load();
      return loading;
    };
    return { fetch: replayingFetch(player), report: async () => (await player()).report() };
  }
}
