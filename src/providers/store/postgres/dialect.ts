import {
  Kysely,
  PostgresDialect,
  type PostgresPool,
  type PostgresPoolClient,
  PostgresQueryCompiler,
  type TableNode,
} from 'kysely';
import type { Pool } from 'pg';
import { LEASE_MS } from '../../../seams/store.js';
import type { Database } from '../schema.js';
import { connectionOptions, storeFailed } from './connection.js';

// Behind a pooler, each transaction may get another of the server's connections. So nothing here outlasts a transaction.

/** A writer that is paused within a transaction must lose its locks before it loses its lease. */
const BEGIN = `begin; set local idle_in_transaction_session_timeout = ${LEASE_MS / 3}`;

/** Gives Kysely over a pool of at most this many connections. Every failure becomes a `store_failed`. */
export async function openDatabase(url: string, maxConnections: number): Promise<Database> {
  const { default: pg } = await import('pg');
  const pool = new pg.Pool({ ...connectionOptions(url), max: maxConnections });
  return new Kysely({ dialect: new StoreDialect({ pool: adaptPool(pool, url) }) });
}

class StoreDialect extends PostgresDialect {
  override createQueryCompiler(): PostgresQueryCompiler {
    return new QualifyingCompiler();
  }
}

/** Writes the schema "verbatim" before each table. Kysely's own `withSchema` leaves out the tables in raw SQL. */
class QualifyingCompiler extends PostgresQueryCompiler {
  protected override visitTable(node: TableNode): void {
    // The first part of a column's name may be an alias, which has no schema.
    if (this.parentNode?.kind !== 'ReferenceNode') this.append('verbatim.');
    super.visitTable(node);
  }
}

function adaptPool(pool: Pool, url: string): PostgresPool {
  // A connection that drops also emits an error, which would crash the process. The next query reports it instead.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));

  async function connect(): Promise<PostgresPoolClient> {
    const client = await pool.connect().catch((error) => {
      throw storeFailed(url, error);
    });
    let hasFailed = false;

    async function query(text: string, values: unknown[] = []) {
      try {
        return await client.query(text === 'begin' ? BEGIN : text, values);
      } catch (error) {
        hasFailed = true;
        // The error that led to a rollback is the one to report.
        if (text === 'rollback') return { rows: [] };
        throw storeFailed(url, error);
      }
    }

    // The pool closes a connection that has failed, and does not lend it again.
    const release = () => client.release(hasFailed);
    // Kysely's type also has a form of `query` for cursors, which the store never uses.
    return { query, release } as unknown as PostgresPoolClient;
  }

  return { connect, end: () => pool.end() };
}
