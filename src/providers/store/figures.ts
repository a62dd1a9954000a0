import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import type { FigureEntry, FigureFilter, FigureTable, TotalsRow } from '../../seams/figure-table.js';
import { createDerivedTables, hasTables } from './derived-tables.js';
import { type Engine, isAmong } from './engine.js';
import { restoreLostHeads } from './lost-heads.js';
import type { TableDefinition } from './migrations.js';
import { type Database, table } from './schema.js';

/** Each statement is a hop to another thread, and each size of statement has to be prepared. */
const ENTRIES_PER_INSERT = 16;

const TABLES: TableDefinition[] = [
  {
    name: 'figure_totals',
    primaryKey: ['session'],
    columns: { session: 'text', version: 'integer', hash: 'text', last_time: 'text', stamp: 'text', totals: 'text' },
    nullable: ['totals'],
  },
  {
    name: 'figure_requests',
    primaryKey: ['session'],
    columns: { session: 'text', requests: 'text' },
  },
  {
    name: 'figure_keys',
    primaryKey: ['session', 'response'],
    columns: { session: 'text', response: 'integer' },
    indexes: ['response'],
  },
];

/** The figures of requests, in a SQL database. Only questions and imports write here, and a step never does. */
export class SqlFigureTable implements FigureTable {
  readonly #db: Database;
  readonly #engine: Engine;

  constructor(db: Database, engine: Engine) {
    this.#db = db;
    this.#engine = engine;
  }

  async outdated(version: number): Promise<string[]> {
    await createDerivedTables(this.#db, this.#engine, TABLES);
    await restoreLostHeads(this.#db);

    const orphans = await findOrphans(this.#db);
    if (orphans.length > 0) await this.#write((transaction) => deleteFigures(transaction, this.#engine, orphans));

    const { rows } = await sql<{ session: string }>`select session from ${table('heads')} where seq > 0 and not exists (
      select 1 from ${table('figure_totals')} as known
      where known.session = heads.session and known.hash = heads.hash and known.version = ${version}
    )`.execute(this.#db);
    return rows.map(({ session }) => session);
  }

  async save(version: number, entries: FigureEntry[]): Promise<void> {
    const engine = this.#engine;
    const sessions = entries.map(({ session }) => session);
    await createDerivedTables(this.#db, engine, TABLES);

    await this.#write(async (transaction) => {
      await deleteFigures(transaction, engine, sessions);
      for (let start = 0; start < entries.length; start += ENTRIES_PER_INSERT) {
        await insertFigures(transaction, engine, version, entries.slice(start, start + ENTRIES_PER_INSERT));
      }
      await voidTotals(transaction, engine, await findRivals(transaction, engine, sessions));
    });
  }

  totals({ sessions, since = '' }: FigureFilter): Promise<TotalsRow[]> {
    const query = this.#db
      .selectFrom('figure_totals')
      .select(['session', 'totals', 'stamp'])
      .where('last_time', '>=', since);
    return (sessions ? query.where(isAmong(this.#engine, 'session', sessions)) : query).execute();
  }

  saveTotals(rows: TotalsRow[]): Promise<void> {
    return this.#write(async (transaction) => {
      for (const { session, totals, stamp } of rows) {
        await transaction
          .updateTable('figure_totals')
          .set({ totals })
          .where('session', '=', session)
          .where('stamp', '=', stamp)
          .execute();
      }
    });
  }

  async requests(session: string): Promise<string | undefined> {
    const query = this.#db.selectFrom('figure_requests').select('requests').where('session', '=', session);
    return (await query.executeTakeFirst())?.requests;
  }

  rivals(sessions: string[]): Promise<string[]> {
    return findRivals(this.#db, this.#engine, sessions);
  }

  /** Writers take turns, or two of them could each add a copy of a response and neither see the other's. */
  #write(work: (transaction: Database) => Promise<void>): Promise<void> {
    return this.#db.transaction().execute(async (transaction) => {
      await this.#engine.lock(transaction, 'figures');
      await work(transaction);
    });
  }
}

/** Deletes the figures of sessions that a transaction removes, if the store has any figures. */
export async function trimFigures(transaction: Database, engine: Engine, sessions: string[]): Promise<void> {
  if (!(await hasTables(transaction, engine, TABLES))) return;
  await engine.lock(transaction, 'figures');
  await deleteFigures(transaction, engine, sessions);
}

/** Finds the figures of sessions that were removed by a release which does not know these tables. */
async function findOrphans(db: Database): Promise<string[]> {
  const { rows } = await sql<{ session: string }>`select session from ${table('figure_totals')} as known
    where not exists (select 1 from ${table('heads')} where heads.session = known.session and seq > 0)`.execute(db);
  return rows.map(({ session }) => session);
}

async function insertFigures(db: Database, engine: Engine, version: number, entries: FigureEntry[]): Promise<void> {
  const totalsRows = entries.map(({ session, hash, lastTime, totals }) => {
    return { session, version, hash, last_time: lastTime, stamp: randomUUID(), totals };
  });
  const requestsRows = entries.map(({ session, requests }) => ({ session, requests }));
  const keyQueries = entries.map(
    ({ session, keys }) => sql`select distinct ${session}, cast(value as integer) from ${engine.valuesOf(keys)}`,
  );

  await db.insertInto('figure_totals').values(totalsRows).execute();
  await db.insertInto('figure_requests').values(requestsRows).execute();
  await sql`insert into ${table('figure_keys')} (session, response) ${sql.join(keyQueries, sql` union all `)}`.execute(
    db,
  );
}

async function deleteFigures(db: Database, engine: Engine, sessions: string[]): Promise<void> {
  await voidTotals(db, engine, await findRivals(db, engine, sessions));
  for (const { name } of TABLES) {
    await sql`delete from ${sql.table(name)} where ${isAmong(engine, 'session', sessions)}`.execute(db);
  }
}

/** Finds each pair of sessions that share a key, where one is among `sessions`, and lists both. */
async function findRivals(db: Database, engine: Engine, sessions: string[]): Promise<string[]> {
  const { rows } = await sql<{
    first: string;
    second: string;
  }>`select distinct own.session as first, other.session as second
    from ${table('figure_keys')} as own join ${table('figure_keys')} as other on other.response = own.response and other.session <> own.session
    where ${isAmong(engine, 'own.session', sessions)}`.execute(db);
  return [...new Set(rows.flatMap(({ first, second }) => [first, second]))];
}

async function voidTotals(db: Database, engine: Engine, sessions: string[]): Promise<void> {
  await db
    .updateTable('figure_totals')
    .set({ totals: null, stamp: randomUUID() })
    .where(isAmong(engine, 'session', sessions))
    .execute();
}
