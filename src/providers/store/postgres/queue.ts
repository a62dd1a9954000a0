import { CompiledQuery } from 'kysely';
import type Boss from 'pg-boss';
import { VerbatimError } from '../../../events/errors.js';
import type { Database } from '../schema.js';
import { openDatabase } from './dialect.js';
import { POSTGRES_ENGINE } from './engine.js';
import { retryTransient } from './retry.js';

const SCHEMA = 'verbatim_queue';
/** A worker of the first release would fail or drop the sessions of later ones, so their jobs go where it does not look. */
const QUEUE_NAME = 'sessions-2';
const FIRST_RELEASE_QUEUE_NAME = 'sessions';
/** How often a running session is looked at, in case its worker has died. */
const CHECK_SECONDS = 10;
/** Jobs for sessions that have begun are taken before those for sessions that have not. */
const BEGUN_PRIORITY = 1;
const TEN_YEARS_IN_MINUTES = 10 * 365 * 24 * 60;

/** A request that some worker look at a session. */
export interface Job {
  session: string;
  /** Removes the job from the queue. A job that is not removed is given out again. */
  done(): Promise<unknown>;
}

/**
 * The queue of sessions that workers should look at.
 * A job says no more than that, and is held only for a moment. The log says whether there is work, and the lease says
 * who does it, so a job may safely come twice or late. A session has at most one waiting job of each kind.
 */
export interface Queue {
  /** Asks for the session to be looked at as soon as possible. */
  scheduleNow(session: string): Promise<unknown>;
  /** Asks for the session to be looked at when a wake-up is due. */
  scheduleWakeup(session: string, time: string): Promise<unknown>;
  /** Asks for the session to be looked at in a few seconds, in case the process that has it dies. */
  scheduleCheck(session: string): Promise<unknown>;
  /** Takes up to `limit` jobs that are due. */
  take(limit: number): Promise<Job[]>;
  close(): Promise<void>;
}

/** Connects to the queue in the PostgreSQL store, and creates it if need be. Only workers do the queue's upkeep. */
export async function openQueue(url: string | undefined, { isWorker = false } = {}): Promise<Queue> {
  if (!url) {
    throw new VerbatimError('usage', 'Workers need a PostgreSQL store. Set VERBATIM_STORE to its postgres:// URL.');
  }
  const { default: PgBoss } = await import('pg-boss');
  const db = await openDatabase(url, 1);
  const boss = new PgBoss({
    db: forBoss(db),
    schema: SCHEMA,
    schedule: false,
    supervise: isWorker,
    maintenanceIntervalSeconds: 5,
  });
  // These errors come from the upkeep, which tries again by itself.
  boss.on('error', () => {});

  async function close(): Promise<void> {
    await boss.stop({ graceful: false });
    await db.destroy();
  }

  function send(session: string, kind: string, options: Boss.SendOptions = {}): Promise<unknown> {
    const singletonKey = `${session} ${kind}`;
    return retryTransient(() => boss.send(QUEUE_NAME, { session }, { singletonKey, ...options }));
  }

  async function takeFrom(queueName: string, limit: number): Promise<Job[]> {
    const jobs = await fetchJobs(boss, queueName, limit);
    return jobs.map(({ id, data }) => ({
      session: data.session,
      done: () => retryTransient(() => boss.deleteJob(queueName, id)),
    }));
  }

  try {
    await boss.start();
    await retryTransient(() => createQueue(db));
  } catch (error) {
    await close();
    throw error;
  }
  return {
    scheduleNow: (session) => send(session, 'now'),
    scheduleWakeup: (session, time) => send(session, time, { startAfter: time, priority: BEGUN_PRIORITY }),
    scheduleCheck: (session) => send(session, 'check', { startAfter: CHECK_SECONDS, priority: BEGUN_PRIORITY }),
    async take(limit) {
      const older = await takeFrom(FIRST_RELEASE_QUEUE_NAME, limit);
      return older.length > 0 ? older : takeFrom(QUEUE_NAME, limit);
    },
    close,
  };
}

/** Has pg-boss run its statements on a database, or in a transaction. */
function forBoss(db: Database): Boss.Db {
  return { executeSql: (text, values) => db.executeQuery(CompiledQuery.raw(text, values)) };
}

/**
 * Processes that create the same queue at once deadlock, so each takes a lock first. The work is done on the lock's own
 * connection, because those who wait for the lock may hold all the others that a pooler has.
 */
async function createQueue(db: Database): Promise<void> {
  const { default: PgBoss } = await import('pg-boss');
  await db.transaction().execute(async (transaction) => {
    await POSTGRES_ENGINE.lock(transaction, 'queue');
    await new PgBoss({ db: forBoss(transaction), schema: SCHEMA }).createQueue(QUEUE_NAME, {
      name: QUEUE_NAME,
      policy: 'short',
      expireInSeconds: CHECK_SECONDS,
      retryLimit: 1_000_000,
      retentionMinutes: TEN_YEARS_IN_MINUTES,
    });
  });
}

/** pg-boss reports a failed fetch as an empty one, so the query's error is caught on the way and thrown afterwards. */
async function fetchJobs(boss: Boss, queueName: string, batchSize: number): Promise<Boss.Job<{ session: string }>[]> {
  let queryError: unknown;
  async function executeSql(text: string, values: unknown[]) {
    try {
      return await boss.getDb().executeSql(text, values);
    } catch (error) {
      queryError = error;
      return { rows: [] };
    }
  }

  const jobs = await boss.fetch<{ session: string }>(queueName, { batchSize, db: { executeSql } });
  if (queryError) throw queryError;
  return jobs;
}
