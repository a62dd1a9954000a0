import { withLeases } from '../../core/log/leases.js';
import { foldLog } from '../../core/log/read-log.js';
import { VerbatimError } from '../../events/errors.js';
import type { EventRecord } from '../../events/record.js';
import type { Batch, Store } from '../../seams/store.js';
import { newFileBlobs } from './import-files.js';
import { importMarks } from './import-mark.js';
import type { CheckedExport, ExportedLog } from './read-export.js';

type UnleasedBatch = Omit<Batch, 'lease'>;

/** Adds what the store lacks, in one transaction, under the same ids and hashes. Gives the sessions that have changed. */
export async function importExport(store: Store, exported: CheckedExport): Promise<string[]> {
  const batches = await planBatches(store, exported);
  await appendAll(store, batches);

  // The first session may be a fork, which changes when the events that it inherits get their files.
  const isInheritedChanged = [...batches.keys()].some((session) => !exported.sessions.includes(session));
  return exported.sessions.filter((session, index) => batches.has(session) || (index === 0 && isInheritedChanged));
}

async function planBatches(store: Store, exported: CheckedExport): Promise<Map<string, UnleasedBatch>> {
  const listed = new Set((await store.list()).map(({ id }) => id));
  const batches = new Map<string, UnleasedBatch>();
  for (const [session, log] of exported.logs) {
    const batch = await planBatch(store, exported, { session, isListed: listed.has(session) }, log);
    if (batch) batches.set(session, batch);
  }
  return batches;
}

/** Gives nothing if the store has all that the export has of this session. */
async function planBatch(
  store: Store,
  exported: CheckedExport,
  { session, isListed }: { session: string; isListed: boolean },
  { records, blobs, files }: ExportedLog,
): Promise<UnleasedBatch | undefined> {
  const after = (await store.head(session))?.seq ?? 0;
  if (after > 0) await checkSameHistory(store, session, records, after);

  // A log that is there only because a fork inherits it stays unlisted, as after a removal.
  const isRemoved = !isListed && !exported.sessions.includes(session);
  const needsListing = !isListed && !isRemoved;
  const newRecords = records.filter(({ seq }) => seq > after);
  const fileBlobs = await newFileBlobs(store, files, after);
  if (newRecords.length === 0 && !needsListing) {
    // The stored log may have gone on since the export, so its summary stays.
    return fileBlobs.length > 0 ? { after, records: [], blobs: fileBlobs, mail: [] } : undefined;
  }

  const { state } = await foldLog(exported, session);
  const newBlobs = [...blobs.filter(({ seq }) => seq > after), ...fileBlobs, ...importMarks(newRecords)];
  // A removal may take a fork's origin out of the store before the fork is in.
  const origin = state.headers.created?.origin ?? undefined;
  return { after, records: newRecords, blobs: newBlobs, mail: [], summary: state.summary, isRemoved, origin };
}

/** The hashes are chained, so two logs agree if they agree in the last event that both have. */
async function checkSameHistory(store: Store, session: string, records: EventRecord[], storedSeq: number) {
  const lastShared = records.findLast(({ seq }) => seq <= storedSeq);
  if (lastShared) {
    const [stored] = await store.read(session, lastShared.seq - 1, 1);
    if (stored?.hash === lastShared.hash) return;
  }
  throw new VerbatimError(
    'bad_export',
    `The store has a session ${session} that has gone another way. Remove it, or import into another VERBATIM_HOME.`,
  );
}

async function appendAll(store: Store, batches: Map<string, UnleasedBatch>): Promise<void> {
  await withLeases(store, [...batches.keys()], (leases) => {
    const leased: Batch[] = [];
    for (const lease of leases) {
      const batch = batches.get(lease.session);
      if (batch) leased.push({ lease, ...batch });
    }
    return store.append(leased);
  });
}
