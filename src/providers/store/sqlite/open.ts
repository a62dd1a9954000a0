import { existsSync, realpathSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { type Dialect, Kysely, sql } from 'kysely';
import { systemCode } from '../../../events/errors.js';
import type { Tables } from '../schema.js';
import { explainError, explainOpenError, findObstacle, whyUnwritable } from './faults.js';
import { fileSize, IN_MEMORY, prepareFile } from './file.js';
import { migrateIfNeeded } from './format.js';
import { sqliteDialect } from './sqlite-dialect.js';
import { SqliteStore } from './sqlite-store.js';

/** What a commit has to survive: the death of the process, or a loss of power too. */
type Durability = 'process' | 'power';

/** The errors with which SQLite fails to open a store for writing that it might still read. */
const WRITE_ERRORS = ['SQLITE_FULL', 'SQLITE_IOERR', 'SQLITE_CANTOPEN', 'SQLITE_READONLY'];

/** Opens the store in a file, creating it if need be. On a full disk or in a read-only folder, it can only be read. */
export async function openSqlite(location: string, durability: Durability = 'process'): Promise<SqliteStore> {
  if (location === IN_MEMORY) return connect(location, durability);

  // The journals lie beside the file itself, and not beside a link to it.
  const path = existsSync(location) ? realpathSync.native(location) : location;
  try {
    await prepareFile(path);
    return await connectOrFallBack(path, durability);
  } catch (error) {
    throw explainOpenError(path, error);
  }
}

/** Connects for writing if that is possible, and otherwise for reading. */
async function connectOrFallBack(path: string, durability: Durability): Promise<SqliteStore> {
  // Beside a file that cannot be written, SQLite would leave journals that cannot be written either.
  const knownObstacle = whyUnwritable(path) ? findObstacle(path) : undefined;
  try {
    return await connect(path, durability, knownObstacle);
  } catch (error) {
    const obstacle = isWriteError(error) ? findObstacle(path) : undefined;
    if (!obstacle) throw error;
    return connect(path, durability, obstacle);
  }
}

function isWriteError(error: unknown): boolean {
  return error instanceof Error && WRITE_ERRORS.includes(systemCode(error.cause) ?? '');
}

async function connect(path: string, durability: Durability, readOnlyReason?: string): Promise<SqliteStore> {
  const db = new Kysely<Tables>({ dialect: createDialect(path, readOnlyReason) });
  try {
    await migrateIfNeeded(db, path);
    await sql.raw(`pragma synchronous = ${durability === 'power' ? 'full' : 'normal'}`).execute(db);
    // SQLite would otherwise sort large results in a temporary file.
    if (path === IN_MEMORY) await sql`pragma temp_store = memory`.execute(db);
    return new SqliteStore(db, path, readOnlyReason);
  } catch (error) {
    await db.destroy().catch(() => {});
    throw error;
  }
}

function createDialect(path: string, readOnlyReason: string | undefined): Dialect {
  if (path === IN_MEMORY) return sqliteDialect(path);
  // In a store that cannot be written, the reason for that explains every failure.
  if (readOnlyReason) return sqliteDialect(readOnlyUrl(path), () => readOnlyReason);
  return sqliteDialect(path, (error) => explainError(path, error));
}

/** Even a reader makes SQLite write beside the file, unless the URL tells it not to. */
function readOnlyUrl(path: string): string {
  const hasWal = fileSize(`${path}-wal`) > 0;
  return `${pathToFileURL(path)}?${hasWal ? 'readonly_shm=1' : 'immutable=1'}`;
}
