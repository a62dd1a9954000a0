import { type RawBuilder, sql } from 'kysely';
import type { BlobRecord } from '../../seams/store.js';
import { type Engine, isAmong } from './engine.js';
import { type Database, table } from './schema.js';

/** Stores a blob unless it is already there, and notes which event refers to it. */
export async function saveBlob(db: Database, session: string, { sha256, seq, bytes }: BlobRecord): Promise<void> {
  await db
    .insertInto('blobs')
    .values({ sha256, bytes })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await db
    .insertInto('blob_refs')
    .values({ sha256, session, seq })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** Returns the bytes that are stored under a hash. */
export async function readBlob(db: Database, sha256: string): Promise<Uint8Array | undefined> {
  const row = await db.selectFrom('blobs').select('bytes').where('sha256', '=', sha256).executeTakeFirst();
  return row?.bytes;
}

/** Drops the references that meet a condition, and deletes the blobs that nothing else refers to. */
export async function releaseBlobs(db: Database, engine: Engine, isReleased: RawBuilder<boolean>): Promise<void> {
  const released = await db.deleteFrom('blob_refs').where(isReleased).returning('sha256').execute();
  if (released.length === 0) return;

  const hashes = released.map(({ sha256 }) => sha256);
  await sql`delete from ${table('blobs')} where ${isAmong(engine, 'sha256', hashes)}
    and not exists (select 1 from ${table('blob_refs')} where blob_refs.sha256 = blobs.sha256)`.execute(db);
}
