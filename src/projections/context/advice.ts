import { addUsd, roundUsd } from '../../events/usage.js';
import { addSpend, emptySpend, type Item, tokensOf } from './item.js';
import { serverOfTool } from './items/source-key.js';
import { toPaid } from './paid.js';
import type { SessionContext } from './reader.js';
import { type EventPlace, Tally } from './tally.js';

/** Something that could have been saved. `usd` is the saving, and is null when a price is unknown. */
export type Advice = UnusedTools | RepeatedReads | HourCacheAdvice;

/** The schemas of these tools of one MCP server were paid for, and none of the tools was called. */
export interface UnusedTools {
  kind: 'unused-tools';
  server: string;
  tools: string[];
  /** Whether another tool of the server was called. If none was, the whole server can go. */
  isServerUsed: boolean;
  tokens: number;
  usd: number | null;
  events: EventPlace[];
}

/** A file was read again with the same result, while the earlier result was still in the context. */
export interface RepeatedReads {
  kind: 'repeated-reads';
  file: string;
  /** The repetitions, and the reads that they repeated. */
  reads: number;
  repetitions: number;
  /** These three are of the repetitions alone. */
  tokens: number;
  usd: number | null;
  events: EventPlace[];
}

/** Claude's one-hour cache would have cost less, over all the requests that did not use it. */
export interface HourCacheAdvice {
  kind: 'hour-cache';
  /** The pauses of 5 to 60 minutes after which the history had to be written again. */
  pauses: number;
  /** What would have been saved after those pauses, and how much more all writes would have cost. */
  savedUsd: number;
  extraUsd: number;
  usd: number;
}

interface Repetitions {
  reads: number;
  repetitions: number;
  tally: Tally;
}

const MAX_FILES = 10;

/** Gathers advice from one session after another. */
export class Adviser {
  readonly #schemaByTool = new Map<string, Tally>();
  readonly #calledTools = new Set<string>();
  readonly #repetitionsByFile = new Map<string, Repetitions>();
  #pauses = 0;
  #savedUsd: number | null = 0;
  #extraUsd: number | null = 0;

  /** `nameFile` gives the name that a path of this session has in the report. */
  add({ session, items, calledTools, hourCache }: SessionContext, nameFile: (path: string) => string): void {
    for (const tool of calledTools) this.#calledTools.add(tool);
    for (const item of items) {
      if (item.kind === 'schema') this.#addSchema(session, item);
      if (item.file) this.#addRepetition(session, item, nameFile(item.file));
    }

    if (!hourCache) return;
    this.#pauses += hourCache.afterPauses.length;
    this.#savedUsd = addUsd(this.#savedUsd, hourCache.savedUsd);
    this.#extraUsd = addUsd(this.#extraUsd, hourCache.extraUsd);
  }

  /** The advice, with the largest saving first. */
  get advice(): Advice[] {
    const repeatedReads = this.#repeatedReads().sort(largestFirst).slice(0, MAX_FILES);
    return [...this.#unusedTools(), ...repeatedReads, ...this.#hourCache()].sort(largestFirst);
  }

  #addSchema(session: string, { tool, spend, seq }: Item): void {
    if (!tool || !serverOfTool(tool)) return;
    const tally = this.#schemaByTool.get(tool) ?? new Tally();
    tally.add(spend, { session, seq });
    this.#schemaByTool.set(tool, tally);
  }

  #addRepetition(session: string, { repeatedSpend, isRead, sameAs, enteredAt, seq }: Item, file: string): void {
    // A read that a fork inherits, or that came before the period, was not made in the profile's requests.
    if (!repeatedSpend || !enteredAt?.isCharged || tokensOf(repeatedSpend) < 1) return;
    const found = this.#repetitionsByFile.get(file) ?? { reads: 0, repetitions: 0, tally: new Tally() };
    this.#repetitionsByFile.set(file, found);
    found.tally.add(repeatedSpend, { session, seq });
    if (!isRead) return;

    const isFirstRepetition = !sameAs?.repeatedSpend || !sameAs.enteredAt?.isCharged;
    found.reads += isFirstRepetition ? 2 : 1;
    found.repetitions++;
  }

  #unusedTools(): UnusedTools[] {
    const unused = [...this.#schemaByTool].filter(([tool]) => !this.#calledTools.has(tool));
    const servers = new Set(unused.map(([tool]) => serverOfTool(tool) ?? ''));
    const usedServers = new Set([...this.#calledTools].map(serverOfTool));

    return [...servers].map((server) => {
      const ofServer = unused.filter(([tool]) => serverOfTool(tool) === server);
      const spend = emptySpend();
      for (const [, tally] of ofServer) addSpend(spend, tally.spend);

      const { tokens, usd } = toPaid(spend);
      const tools = ofServer.map(([tool]) => tool).sort();
      const events = ofServer[0]?.[1].events ?? [];
      return { kind: 'unused-tools', server, tools, isServerUsed: usedServers.has(server), tokens, usd, events };
    });
  }

  #repeatedReads(): RepeatedReads[] {
    return [...this.#repetitionsByFile].map(([file, { reads, repetitions, tally }]) => {
      const { tokens, usd } = toPaid(tally.spend);
      return { kind: 'repeated-reads', file, reads, repetitions, tokens, usd, events: tally.events };
    });
  }

  #hourCache(): HourCacheAdvice[] {
    const savedUsd = this.#savedUsd;
    const extraUsd = this.#extraUsd;
    if (savedUsd === null || extraUsd === null || savedUsd <= extraUsd) return [];
    return [{ kind: 'hour-cache', pauses: this.#pauses, savedUsd, extraUsd, usd: roundUsd(savedUsd - extraUsd) }];
  }
}

function largestFirst(a: Advice, b: Advice): number {
  const tokensIn = (advice: Advice) => ('tokens' in advice ? advice.tokens : 0);
  return (b.usd ?? 0) - (a.usd ?? 0) || tokensIn(b) - tokensIn(a);
}
