import { sql } from 'kysely';
import type { ImportedFile } from '../../seams/store.js';
import { createDerivedTables, hasTables } from './derived-tables.js';
import type { Engine } from './engine.js';
import type { TableDefinition } from './migrations.js';
import type { Database } from './schema.js';

const ROWS_PER_INSERT = 32;

/** Without this table, an import only has to read every file once more. */
const TABLES: TableDefinition[] = [
  {
    name: 'imported_files',
    primaryKey: ['path_hash'],
    columns: { path_hash: 'text', note: 'text' },
  },
];

/** Reads the notes of all files that imports have read. */
export async function readImportedFiles(db: Database, engine: Engine): Promise<ImportedFile[]> {
  if (!(await hasTables(db, engine, TABLES))) return [];
  const rows = await db.selectFrom('imported_files').selectAll().execute();
  return rows.map(({ path_hash, note }) => ({ pathHash: path_hash, ...JSON.parse(note) }));
}

/** Saves notes of files, each in place of any earlier one of its file. */
export async function noteImportedFiles(db: Database, engine: Engine, files: ImportedFile[]): Promise<void> {
  await createDerivedTables(db, engine, TABLES);
  // One statement cannot write a row twice.
  const rows = new Map(files.map(({ pathHash, ...note }) => [pathHash, JSON.stringify(note)]));
  const values = [...rows].map(([path_hash, note]) => ({ path_hash, note }));
  for (let start = 0; start < values.length; start += ROWS_PER_INSERT) {
    await db
      .insertInto('imported_files')
      .values(values.slice(start, start + ROWS_PER_INSERT))
      .onConflict((conflict) => conflict.column('path_hash').doUpdateSet({ note: sql`excluded.note` }))
      .execute();
  }
}
