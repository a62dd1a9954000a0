import { asObject, asString, type JsonObject } from '../../../events/fields.js';
import type { ForeignUsage } from '../../../seams/importer.js';
import { readTokenCount, readUsage } from '../reading/record-fields.js';

const COUNT_FIELDS = ['input_tokens', 'cached_input_tokens', 'cache_write_input_tokens', 'output_tokens'];

const listCounts = (counts: JsonObject) => COUNT_FIELDS.map((field) => readTokenCount(counts[field])).join(' ');

/**
 * Finds the usage of each response once. Codex writes a usage record for each response, and running counts besides.
 * Older versions write only the running counts, and repeat them.
 */
export class CodexUsageReader {
  /** The service tier that the thread's settings ask for. */
  tier: unknown;
  /** The first thread in the line of forks that led to this one. */
  #origin = '';
  #hasRecords = false;
  #total: JsonObject | undefined;
  #lastCounts = '';

  /** A fork that copies its parent's records copies its `session_meta` too, so the last one is the oldest. */
  noteThread({ id, forked_from_id, history_base }: JsonObject): void {
    this.#origin = asString(forked_from_id ?? asObject(history_base).thread_id ?? id);
  }

  /** Returns nothing for the first record if a running count has just said the same. */
  readRecord(payload: JsonObject, hasReplyWaiting: boolean): ForeignUsage | undefined {
    const counts = asObject(payload.usage);
    const isRepeated = !this.#hasRecords && !hasReplyWaiting && listCounts(counts) === this.#lastCounts;
    this.#hasRecords = true;
    return isRepeated ? undefined : this.#toUsage(counts, payload.response_id, payload.service_tier);
  }

  /** Returns nothing for a count that says nothing new. */
  readRunningCount({ info }: JsonObject): ForeignUsage | undefined {
    const { total_token_usage, last_token_usage, service_tier } = asObject(info);
    const total = asObject(total_token_usage ?? last_token_usage);
    const isRepeated = this.#total && listCounts(total) === listCounts(this.#total);
    if (this.#hasRecords || !info || isRepeated) return undefined;

    const counts = last_token_usage ? asObject(last_token_usage) : subtractCounts(total, this.#total ?? {});
    this.#total = total;
    this.#lastCounts = listCounts(counts);
    if (this.#lastCounts === listCounts({})) return undefined;

    // A count has no id, and a fork gives its copy a new time. The running total is what stays the same.
    const id = total_token_usage && `${this.#origin} ${listCounts(total)}`;
    return this.#toUsage(counts, id, service_tier);
  }

  /** Codex's count of input includes what was read from the cache and written to it. */
  #toUsage(counts: JsonObject, responseId: unknown, tier: unknown): ForeignUsage {
    const usage = readUsage({
      uncachedInput: counts.input_tokens,
      cacheRead: counts.cached_input_tokens,
      cacheWrite: counts.cache_write_input_tokens,
      output: counts.output_tokens,
      tier: tier ?? this.tier,
      responseId,
    });
    return { ...usage, uncachedInput: Math.max(0, usage.uncachedInput - usage.cacheRead - usage.cacheWrite) };
  }
}

/** A total that has gone down has started again from zero. */
function subtractCounts(total: JsonObject, before: JsonObject): JsonObject {
  const increase = (field: string) => readTokenCount(total[field]) - readTokenCount(before[field]);
  if (increase('input_tokens') < 0) return total;
  return Object.fromEntries(COUNT_FIELDS.map((field) => [field, increase(field)]));
}
