/** The figures of one session, as they are given to the store. To the store, `requests` and `totals` are plain text. */
export interface FigureEntry {
  session: string;
  /** The hash of the last event that went into the figures. With an empty one, they always count as outdated. */
  hash: string;
  /** The time of the session's latest request. */
  lastTime: string;
  requests: string;
  /** Holds as long as no other session has one of the `keys`. */
  totals: string;
  /** 32-bit numbers for the session's responses. Sessions that share one are rivals: either may hold a copy. */
  keys: number[];
}

/** A session's totals, as the store has them. */
export interface TotalsRow {
  session: string;
  /** Null from when a rival comes, changes or goes, until the totals have been counted again. */
  totals: string | null;
  /** Changes whenever the totals are made void. */
  stamp: string;
}

/** Narrows the rows of a figure table. */
export interface FigureFilter {
  sessions?: string[];
  /** An ISO time. Sessions whose latest request is earlier are left out. */
  since?: string;
}

/**
 * Keeps what each request cost, so that a question about the store need not fold every log. All of it is derived from
 * the events. `version` names the way in which the figures were derived.
 */
export interface FigureTable {
  /** Drops the figures of sessions that are gone, and lists the sessions whose figures are missing or behind. */
  outdated(version: number): Promise<string[]>;
  /** Replaces the figures of these sessions, and voids the totals of all rivals, in one transaction. */
  save(version: number, entries: FigureEntry[]): Promise<void>;
  totals(filter: FigureFilter): Promise<TotalsRow[]>;
  /** Saves totals that have been counted again, except those whose stamp has changed meanwhile. */
  saveTotals(rows: TotalsRow[]): Promise<void>;
  requests(session: string): Promise<string | undefined>;
  /** Lists the rivals of these sessions. The list may also hold the sessions themselves. */
  rivals(sessions: string[]): Promise<string[]>;
}
