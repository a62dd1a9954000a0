import { type CreateTableBuilder, sql } from 'kysely';
import { VerbatimError } from '../../events/errors.js';
import type { Engine } from './engine.js';
import type { Database } from './schema.js';

type Migration = (db: Database, engine: Engine) => Promise<void>;

/** Migration `n` takes a store from format `n` to format `n + 1`. A released migration never changes. */
const MIGRATIONS: Migration[] = [createTables];

/** The format that this release writes. An empty database has format 0. */
export const CURRENT_FORMAT = MIGRATIONS.length;

/** Brings a store from a format to the current one. The caller provides the transaction and records the new format. */
export async function runMigrations(db: Database, engine: Engine, fromFormat: number): Promise<void> {
  for (const migration of MIGRATIONS.slice(fromFormat)) await migration(db, engine);
}

/** Refuses a store that a later release has written. */
export function assertKnownFormat(format: number, storeName: string): void {
  if (format <= CURRENT_FORMAT) return;
  throw new VerbatimError(
    'newer_format',
    `${storeName} has format ${format}, and this Verbatim reads up to ${CURRENT_FORMAT}. Upgrade Verbatim.`,
  );
}

/** A table, in terms that both databases understand. */
export interface TableDefinition {
  name: string;
  primaryKey: string[];
  columns: Record<string, 'text' | 'integer' | 'bigint' | 'blob'>;
  nullable?: string[];
  /** The columns that each get an index. */
  indexes?: string[];
}

const FORMAT_1_TABLES: TableDefinition[] = [
  {
    name: 'events',
    primaryKey: ['session', 'seq'],
    columns: {
      session: 'text',
      seq: 'integer',
      time: 'text',
      type: 'text',
      source: 'text',
      hash: 'text',
      data: 'text',
    },
  },
  {
    name: 'heads',
    primaryKey: ['session'],
    columns: {
      session: 'text',
      seq: 'integer',
      hash: 'text',
      time: 'text',
      fence: 'integer',
      owner: 'text',
      expires: 'bigint',
      removed: 'integer',
      seat: 'text',
    },
    nullable: ['owner'],
  },
  {
    name: 'blobs',
    primaryKey: ['sha256'],
    columns: { sha256: 'text', bytes: 'blob' },
  },
  {
    name: 'blob_refs',
    primaryKey: ['sha256', 'session', 'seq'],
    columns: { sha256: 'text', session: 'text', seq: 'integer' },
  },
  {
    name: 'mailbox',
    primaryKey: ['session', 'id'],
    columns: { session: 'text', id: 'text', position: 'integer', body: 'text' },
  },
  {
    name: 'sessions',
    primaryKey: ['id'],
    columns: { id: 'text', root: 'text', parent: 'text', summary: 'text' },
  },
];

async function createTables(db: Database, engine: Engine): Promise<void> {
  for (const table of FORMAT_1_TABLES) await createTable(db, engine, table);
  for (const statement of engine.setupStatements) await sql.raw(statement).execute(db);
}

/** Creates a table and its indexes. */
export async function createTable(db: Database, engine: Engine, table: TableDefinition): Promise<void> {
  let builder: CreateTableBuilder<string, string> = db.schema.createTable(table.name);
  for (const [name, type] of Object.entries(table.columns)) {
    const sqlType = type === 'text' || type === 'blob' ? sql.raw(engine.types[type]) : type;
    const isNullable = table.nullable?.includes(name);
    builder = builder.addColumn(name, sqlType, (column) => (isNullable ? column : column.notNull()));
  }
  await builder.addPrimaryKeyConstraint(`${table.name}_key`, table.primaryKey).execute();

  for (const column of table.indexes ?? []) {
    await db.schema.createIndex(`${table.name}_${column}`).on(table.name).column(column).execute();
  }
}
