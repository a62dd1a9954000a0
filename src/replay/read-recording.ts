import type { Codec } from '../codecs/codec.js';
import type { ReadableLogs } from '../core/log/plugin-codecs.js';
import { foldLog } from '../core/log/read-log.js';
import { VerbatimError } from '../events/errors.js';
import type { Data } from '../events/vocabulary.js';
import { type RecordedTurn, RecordingReader } from '../projections/questions/recording.js';
import type { LogSource } from '../seams/store.js';

/** One session's log, arranged for a replay. */
export interface Recording {
  session: string;
  source: LogSource;
  turns: RecordedTurn[];
  /** Each set of settings and plugins that a turn ran with, in order. */
  configs: Data<'session/configured'>[];
  requestCount: number;
  /** How many of those requests the session has from the one that it was forked from. */
  inheritedRequests: number;
  cacheKey: string;
  /** The codecs of the user's plugins, if the session needs one. */
  pluginCodecs: readonly Codec[];
}

/** Reads a session for a replay. Throws if the session is a record of another program. */
export async function readRecording(source: ReadableLogs, session: string): Promise<Recording> {
  const reader = new RecordingReader();
  let inheritedRequests = 0;
  const { state } = await foldLog(source, session, {
    visit(event, stateSoFar) {
      if (stateSoFar.summary.foreign) {
        throw new VerbatimError(
          'unavailable',
          `Session ${session} holds the requests of another program, which cannot be replayed.`,
        );
      }
      if (stateSoFar.summary.isExperiment) {
        const advice = '"verbatim verify" checks its requests.';
        throw new VerbatimError(
          'unavailable',
          `Session ${session} holds an experiment, which has no replay. ${advice}`,
        );
      }
      if (event.type === 'session/created') inheritedRequests = stateSoFar.requests.count;
      reader.visit(event, stateSoFar);
    },
  });

  const { turns } = reader;
  return {
    session,
    source,
    turns,
    configs: listConfigs(turns),
    requestCount: state.requests.count,
    inheritedRequests,
    cacheKey: state.headers.firstSession ?? session,
    pluginCodecs: state.pluginCodecs ?? [],
  };
}

function listConfigs(turns: RecordedTurn[]): Recording['configs'] {
  const configs = turns
    .flatMap(({ steps }) => steps)
    .map(({ configured }) => configured?.data)
    .filter((config) => config !== undefined);
  // An enqueued session has no plugins until a worker opens it.
  return [...new Set(configs)].filter(({ plugins }) => plugins.length > 0);
}
