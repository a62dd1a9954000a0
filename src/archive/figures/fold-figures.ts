import { BUILT_IN_CODECS, findCodec } from '../../codecs/known-codecs.js';
import type { ReadableLogs } from '../../core/log/plugin-codecs.js';
import { type FoldedLog, foldLog } from '../../core/log/read-log.js';
import { hasErrorCode } from '../../events/errors.js';
import { CostReader } from '../../projections/questions/cost.js';
import type { SessionFigures } from '../../projections/selectors/request-figures.js';
import type { State } from '../../projections/session/state.js';
import { HistoryLimit } from './history-limit.js';

/** A session's figures, fresh from its log. */
export interface FoldedFigures {
  figures: SessionFigures;
  /** The hash of the log's last event. It is empty if another fold of the same log might find more. */
  hash: string;
}

/** Folds a log into its figures. A damaged log counts as far as it can be read. */
export async function foldFigures(logs: ReadableLogs, session: string): Promise<FoldedFigures> {
  const reader = new CostReader(session);
  const limit = new HistoryLimit();
  try {
    const folded = await foldLog(logs, session, {
      visit(event, state, record) {
        reader.visit(event, state);
        if (event.session === session && state.summary.foreign) limit.add(state, record.data.length);
      },
    });
    return figuresOfFold(reader, folded);
  } catch (error) {
    if (!hasErrorCode(error, 'damaged_log')) throw error;
    return { figures: { ...reader.figures, problem: error.message }, hash: '' };
  }
}

/** Gives the figures of a reader that has seen every event of a fold. */
export function figuresOfFold(reader: CostReader, { head, state }: FoldedLog): FoldedFigures {
  return { figures: reader.figures, hash: hasEveryCodec(state) ? head.hash : '' };
}

/** Without a request's codec, no break of the cache is found in it. */
function hasEveryCodec({ headers, pluginCodecs = [] }: State): boolean {
  const codecs = [...BUILT_IN_CODECS, ...pluginCodecs];
  return [...headers.bySeq.values()].every(({ data }) => findCodec(codecs, data.codec));
}
