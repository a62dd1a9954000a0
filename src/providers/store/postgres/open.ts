import { VerbatimError } from '../../../events/errors.js';
import { type ClosableStore, SqlStore } from '../sql-store.js';
import { ChangeWatcher } from './change-watcher.js';
import { connectionOptions, describeDriverError, displayUrl } from './connection.js';
import { copyToSqlite } from './copy.js';
import { openDatabase } from './dialect.js';
import { POSTGRES_ENGINE } from './engine.js';
import { migrateIfNeeded } from './format.js';
import { retryTransient, withRetries } from './retry.js';
import { tuneIfNeeded } from './tuning.js';

/** A worker's queue takes one more. */
const MAX_CONNECTIONS = 4;

/** The pg package fails like this when the server asks for a password and there is none. */
const MISSING_PASSWORD = /^SASL.*password must be a.*/;

/** Opens the store in a PostgreSQL database, creating its tables if need be. The pg package is not loaded before this. */
export async function openPostgres(url: string): Promise<ClosableStore> {
  const name = displayUrl(url);
  const db = await openDatabase(url, MAX_CONNECTIONS);

  try {
    await checkLogin(url);
    await migrateIfNeeded(db, name);
    await retryTransient(() => tuneIfNeeded(db, name));
  } catch (error) {
    await db.destroy().catch(() => {});
    throw explainOpenError(name, error);
  }

  const watchers = { events: new ChangeWatcher(db, 'events'), mail: new ChangeWatcher(db, 'mail') };
  return {
    ...withRetries(new SqlStore(db, POSTGRES_ENGINE)),
    copyTo: (file) => copyToSqlite(db, file),
    watch: (topic, session, listener) => watchers[topic].watch(session, listener),
    close() {
      for (const watcher of Object.values(watchers)) watcher.stop();
      return db.destroy();
    },
  };
}

/** Logs in once without the pool. If a password is missing, the pool leaves its socket open and the process hangs. */
async function checkLogin(url: string): Promise<void> {
  const { default: pg } = await import('pg');
  const client = new pg.Client(connectionOptions(url));
  client.on('error', () => {});
  try {
    await client.connect();
  } finally {
    await client.end();
  }
}

function explainOpenError(name: string, error: unknown): VerbatimError {
  if (error instanceof VerbatimError && error.code !== 'store_failed') return error;

  const driverError = error instanceof VerbatimError ? error.cause : error;
  const passwordAdvice = 'it asks for a password. Put one in the URL or in PGPASSWORD.';
  const reason = describeDriverError(driverError).replace(MISSING_PASSWORD, passwordAdvice);
  return new VerbatimError('store_unavailable', `Cannot open the store ${name}: ${reason}`);
}
