import { sql } from 'kysely';
import type { Engine } from './engine.js';
import { createTable, type TableDefinition } from './migrations.js';
import type { Database } from './schema.js';

/**
 * Creates a group of derived tables, unless they are all there. Such tables are no part of the store's format: they are
 * made on first use, and a release that does not know them can still write to the store.
 */
export async function createDerivedTables(db: Database, engine: Engine, tables: TableDefinition[]): Promise<void> {
  if (await hasTables(db, engine, tables)) return;

  await db.transaction().execute(async (transaction) => {
    await engine.lock(transaction, 'migration');
    // Another process may have made them first.
    if (await hasTables(transaction, engine, tables)) return;

    for (const table of tables) {
      // What is left of a group is of no use without the rest.
      await transaction.schema.dropTable(table.name).ifExists().execute();
      await createTable(transaction, engine, table);
    }
  });
}

/** Whether the store has all of these tables. */
export async function hasTables(db: Database, engine: Engine, tables: TableDefinition[]): Promise<boolean> {
  const { rows } = await sql.raw<{ name: string }>(engine.listTables).execute(db);
  return tables.every((table) => rows.some(({ name }) => name === table.name));
}
