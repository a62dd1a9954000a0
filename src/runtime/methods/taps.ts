import { collectSecrets } from '../../foreign/secrets.js';
import type { Fetch } from '../../foreign/tap/fetch/model-request.js';
import { recordingFetch } from '../../foreign/tap/fetch/recording-fetch.js';
import { replayingFetch } from '../../foreign/tap/fetch/replaying-fetch.js';
import { Recorder } from '../../foreign/tap/recorder.js';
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
  /** Hears of a request that was sent but could not be recorded. */
  onNotice?(text: string): void;
}

/** A `fetch` that logs each request to a model. */
export interface Tap {
  fetch: Fetch;
  /** The ids of the sessions so far, in order. */
  sessions(): string[];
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

/** The taps of one runtime. */
export class Taps {
  readonly #runner: SessionRunner;
  readonly #recorders: Recorder[] = [];

  constructor(runner: SessionRunner) {
    this.#runner = runner;
    runner.beforeClosing(() => this.#close());
  }

  open(options?: TapOptions): Tap;
  open(options: ReplayingTapOptions): ReplayingTap;
  open(options: TapOptions | ReplayingTapOptions = {}): Tap | ReplayingTap {
    this.#runner.liveStore();
    return 'replay' in options ? this.#replaying(options) : this.#recording(options);
  }

  /** Waits for the answers that are on their way, and closes the sessions. */
  async #close(): Promise<void> {
    await Promise.all(this.#recorders.splice(0).map((recorder) => recorder.close()));
  }

  #recording({ fetch = globalThis.fetch, keepResponses, onNotice = () => {} }: TapOptions): Tap {
    const { env, services, liveStore } = this.#runner;
    const sessions: string[] = [];
    const byUpstream = new Map<string, Recorder>();
    const options = {
      cwd: process.cwd(),
      prices: configuredPrices(services.configLoader.defaults),
      priceList: new PriceList(env),
      keepResponses,
      warn: onNotice,
      onSession: (id: string) => void sessions.push(id),
    };

    const recorderFor = (upstream: URL): Recorder => {
      const store = liveStore();
      const known = byUpstream.get(upstream.href);
      if (known) return known;

      const logServices = { store, ambient: services.ambient, secrets: collectSecrets(env) };
      const recorder = new Recorder(logServices, { ...options, upstream });
      byUpstream.set(upstream.href, recorder);
      this.#recorders.push(recorder);
      return recorder;
    };
    return { fetch: recordingFetch(fetch, recorderFor), sessions: () => [...sessions] };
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
