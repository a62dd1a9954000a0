import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { openStore, placesFor, STORES } from '../../support/stores.js';

/** Text that an array or a JSON parameter has to escape. */
const AWKWARD = JSON.stringify({ text: 'NULL, {"é"} \\ 😀 \0' });

async function storeWith(kind, context, sessions) {
  const place = await (await placesFor(kind, context))(scratch());
  const store = await openStore(place);
  onTestFinished(() => store.close());
  const leases = await Promise.all(sessions.map((session) => store.acquire(session)));
  return { place, store, leases };
}

function batch(lease, after, title, type = 'x') {
  const { session } = lease;
  const record = { session, seq: after + 1, time: 't', type, source: 'core', data: AWKWARD, hash: title };
  return { lease, after, records: [record], blobs: [], mail: [], summary: { root: session, title } };
}

const codesOf = async (calls) => (await Promise.allSettled(calls)).map(({ reason }) => reason?.code ?? 'done');
const titlesIn = async (store) =>
  Object.fromEntries((await store.list()).map(({ id, summary }) => [id, summary.title]));

// The first of the calls is served at once, and the others as one group.
describe.for(STORES)('on %s', (kind) => {
  test('of appends that come at once, each has its own outcome, and one that fails writes nothing', async (context) => {
    const { store, leases } = await storeWith(kind, context, ['a', 'b', 'c', 'd']);
    const [a, b, stale, d] = leases;
    await store.release(stale);
    const c = await store.acquire('c');
    await store.append([batch(d, 0, 'before')]);

    const batches = [batch(a, 0, 'a'), batch(b, 0, 'b'), batch(c, 0, 'c'), batch(stale, 0, 'stale'), batch(d, 0, 'd')];
    const codes = await codesOf(batches.map((each) => store.append([each])));
    expect(codes).toEqual(['done', 'done', 'done', 'lease_lost', 'invariant']);
    expect(await titlesIn(store)).toEqual({ a: 'a', b: 'b', c: 'c', d: 'before' });
    expect(await store.read('c', 0, 9)).toEqual(batches[2].records);
  });

  test('blobs that come at once keep every byte, and those of a refused batch are not stored', async (context) => {
    const { store, leases } = await storeWith(kind, context, ['a', 'b', 'c', 'd']);
    const everyByte = Uint8Array.from({ length: 256 }, (_, byte) => byte);
    const blobs = [
      { sha256: 'shared', bytes: everyByte },
      { sha256: 'shared', bytes: everyByte },
      { sha256: 'empty', bytes: new Uint8Array() },
      { sha256: 'refused', bytes: everyByte },
    ];
    await store.release(leases[3]);

    const batches = leases.map((lease, n) => ({ ...batch(lease, 0, lease.session), blobs: [{ ...blobs[n], seq: 1 }] }));
    expect(await codesOf(batches.map((each) => store.append([each])))).toEqual(['done', 'done', 'done', 'lease_lost']);
    expect([...(await store.blob('shared'))]).toEqual([...everyByte]);
    expect([...(await store.blob('empty'))]).toEqual([]);
    expect(await store.blob('refused')).toBeUndefined();
  });

  test('a batch that the database refuses fails no other', async (context) => {
    const { store, leases } = await storeWith(kind, context, ['a', 'b', 'c']);
    const [a, b, c] = leases;
    const batches = [batch(a, 0, 'a'), batch(b, 0, 'b', null), batch(c, 0, 'c')];
    expect(await codesOf(batches.map((each) => store.append([each])))).toEqual(['done', 'store_failed', 'done']);
    expect(await titlesIn(store)).toEqual({ a: 'a', c: 'c' });
  });

  test('leases and mail that are asked for at once go to the right callers', async (context) => {
    const { store, leases } = await storeWith(kind, context, ['a', 'b', 'c']);
    const acquired = await codesOf(['x', 'y', 'y', 'a'].map((session) => store.acquire(session)));
    expect(acquired.sort()).toEqual(['done', 'done', 'session_in_use', 'session_in_use']);

    await store.release(leases[1]);
    expect(await codesOf(leases.map((lease) => store.renew(lease)))).toEqual(['done', 'lease_lost', 'done']);

    for (const session of ['b', 'c']) await store.post(session, { id: session, body: '{}' });
    const mailboxes = await Promise.all(['a', 'b', 'x', 'c'].map((session) => store.mailbox(session)));
    expect(mailboxes.map((mail) => mail.map(({ id }) => id))).toEqual([[], ['b'], [], ['c']]);
  });
});

test('on PostgreSQL, a session whose row is locked holds up no other', async (context) => {
  const { place, store, leases } = await storeWith('PostgreSQL', context, ['locked', 'free']);
  const [locked, free] = leases;
  const other = new pg.Client(place);
  await other.connect();
  await other.query("begin; select 1 from verbatim.heads where session = 'locked' for update");

  const waiting = [store.append([batch(locked, 0, 'locked')]), store.renew(locked)];
  await Promise.all([store.append([batch(free, 0, 'free')]), store.renew(free)]);
  expect(await titlesIn(store)).toEqual({ free: 'free' });

  await other.end();
  await Promise.all(waiting);
  expect(await titlesIn(store)).toEqual({ free: 'free', locked: 'locked' });
});
