import { type Kysely, type RawBuilder, sql } from 'kysely';
import type { EventRecord } from '../../events/record.js';
import type { TotalsRow } from '../../seams/figure-table.js';

/** Each session's last event, which a trigger keeps up to date, and the session's lease. */
export interface HeadRow {
  session: string;
  seq: number;
  hash: string;
  time: string;
  fence: number;
  /** The process that holds the lease, as JSON, or null if the lease is free. */
  owner: string | null;
  /** When the lease runs out, in milliseconds. */
  expires: number;
  /** 1 if only the start of the session is kept, for its forks, and otherwise 0. */
  removed: number;
  /** The root of the tree in which the session holds a running slot. It is empty if the session holds none. */
  seat: string;
}

/** One line of the index of sessions. It is derived from the events, and is rebuilt from them if it is missing. */
export interface SessionRow {
  id: string;
  root: string;
  /** The parent is empty for a session that has none. */
  parent: string;
  summary: string;
}

/** What a session's requests add up to, and which of its events that covers. */
export interface FigureTotalsRow extends TotalsRow {
  version: number;
  hash: string;
  last_time: string;
}

/** The tables of a store, with the rows that they hold. */
export interface Tables {
  events: EventRecord;
  heads: HeadRow;
  blobs: { sha256: string; bytes: Uint8Array };
  blob_refs: { sha256: string; session: string; seq: number };
  mailbox: { session: string; id: string; position: number; body: string };
  sessions: SessionRow;
  imported_files: { path_hash: string; note: string };
  figure_totals: FigureTotalsRow;
  figure_requests: { session: string; requests: string };
  figure_keys: { session: string; response: number };
}

/** A store's database, or a transaction on it. */
export type Database = Kysely<Tables>;

/** Names a table in raw SQL. PostgreSQL would not find a bare name, because its tables are in a schema of their own. */
export function table(name: keyof Tables): RawBuilder<unknown> {
  return sql.table(name);
}
