import { type QueryExecutorProvider, type RawBuilder, sql } from 'kysely';
import type { EventRecord } from '../../events/record.js';
import type { Batch, ListFilter } from '../../seams/store.js';
import type { Database } from './schema.js';

/** The columns of rows that are passed to a statement, with their types. */
export type Columns<Name extends string> = Record<Name, 'text' | 'integer'>;

/** Everything that differs between the SQL databases. Each lock lasts until its transaction ends. */
export interface Engine {
  /** The database's column types for text and for bytes. */
  types: { text: string; blob: string };
  /** The statements that a new store needs besides its tables, such as the trigger that moves each head. */
  setupStatements: string[];
  /** A query for the `name` of each of the store's tables. */
  listTables: string;
  /** Returns a table with these values in its column `value`. It takes one parameter, however many they are. */
  valuesOf(values: (string | number)[]): RawBuilder<unknown>;
  /** Returns a query for these rows. Its text is the same however many they are, so it has to be prepared only once. */
  rowsOf<Name extends string>(
    columns: Columns<Name>,
    rows: Record<NoInfer<Name>, string | number>[],
  ): RawBuilder<unknown>;
  /** Returns a test of the column `data` against a pattern of `like`, in either case and with no escapes. */
  dataIsLike(pattern: string): RawBuilder<unknown>;
  /** Returns a query for a session's records, however many, if the database has a faster way than a list of values. */
  manyRecords?(session: string, records: EventRecord[]): RawBuilder<unknown>;
  /**
   * Stores the plain batches of many sessions in one statement, and says of each whether it was stored. A batch whose
   * fence or head is not the stored one must be left out, and any other may be.
   */
  appendPlain(db: Database, batches: Batch[]): Promise<boolean[]>;
  /**
   * Returns conditions for a filter's hints, if the database has indexes for them. A look-up then never reads the whole
   * list, so a session that has lost its head or its summary is found again only by a plain list.
   */
  indexedConditions?(filter: ListFilter): RawBuilder<boolean>[];
  /** Returns an expression for the time in milliseconds, on a clock that all writers share. */
  now(): RawBuilder<number>;
  /** Whether a writer locks single rows. Otherwise it locks the whole store. */
  locksRows: boolean;
  /** The clause that ends a `select` and keeps other writers away from the selected rows. */
  forUpdate: RawBuilder<unknown>;
  /** Waits until no other transaction holds the lock of this name, and takes it. */
  lock(db: QueryExecutorProvider, name: string): Promise<unknown>;
  /** Keeps every other writer out of the store. */
  lockAll(db: QueryExecutorProvider): Promise<unknown>;
  /** Wipes deleted rows from the database's files. */
  erase(db: QueryExecutorProvider): Promise<void>;
  /** A query for the `bytes` that the store takes, and for the `freeBytes` among them. */
  measure: string;
}

/** Tests whether a column has one of these values. It takes one parameter, however many they are. */
export function isAmong(engine: Engine, column: string, values: string[]): RawBuilder<boolean> {
  return sql<boolean>`${sql.ref(column)} in (select value from ${engine.valuesOf(values)})`;
}
