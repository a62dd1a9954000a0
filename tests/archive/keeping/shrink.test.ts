import { once } from 'node:events';
import { statfsSync } from 'node:fs';
import pg from 'pg';
import { expect, test, vi } from 'vitest';
import { cast } from '../../support/cast.js';
import { smallDisk } from '../../support/disk.js';
import { PASSWORD } from '../../support/postgres.js';
import { cold } from '../../support/rig.js';
import { STORES } from '../../support/stores.js';
import { castOn, mark, noise } from './helpers.js';

test.for(STORES)(
  'on %s, a large store is not rewritten under an open session, but by a later prune',
  async (kind, context) => {
    const it = await castOn(kind, context, { old: [noise] });
    await it.say('@old');
    const live = await it.runtime.open(it.settings);
    await live.run('@live');

    const { warning, removed } = await cold(it.place, (archive, store) => {
      vi.spyOn(store, 'size').mockResolvedValue({ bytes: 2 ** 31 });
      return archive.prune({ olderThan: '0h' });
    });
    expect([removed.length, warning]).toEqual([1, expect.stringContaining('too large to shrink')]);
    const later = await it.runtime.prune({ olderThan: '1y' });
    expect(later.bytesBefore - later.bytesAfter).toBeGreaterThan(500_000);
  },
);

test.for(STORES)('on %s, a prune that has nothing to gain does not rewrite the store', async (kind, context) => {
  const it = await castOn(kind, context, { young: [noise] });
  await it.say('@young');
  await cold(it.place, async (archive, store) => {
    const erase = vi.spyOn(store, 'erase');
    await archive.prune({ olderThan: '1y' });
    expect(erase).not.toHaveBeenCalled();
  });
});

test('a rewrite that the disk has no room for leaves it no fuller, though the store stays open', async (context) => {
  const it = await cast({ young: [noise] });
  const disk = await smallDisk(context, it.home);
  const cli = (...args) => it.cli(args, { via: disk.via });
  await cli('run', ...it.flags, '@old');
  const before = (await mark()).toISOString();
  await cli('run', ...it.flags, '@young');

  const web = it.start(['web', '--no-open', '--port', '0'], { via: disk.via });
  await once(web.child.stdout, 'data');
  disk.fill(600_000);

  const { removed, warning } = (await cli('prune', '--older-than', before, '--json')).json();
  expect([removed.length, warning]).toEqual([1, expect.stringMatching(/has not shrunk.* is full/)]);
  const { bavail, bsize } = statfsSync(disk.path);
  expect(bavail * bsize).toBeGreaterThan(500_000);
});

test.for([
  ['a long reader', 'begin; select count(*) from verbatim.events; select pg_sleep(1.1)'],
  ['a transaction that could see the removed rows', 'begin isolation level repeatable read; select 1'],
])('on PostgreSQL, the rewrite waits for %s, and no writer waits behind it', async ([_what, statement], context) => {
  const it = await castOn('PostgreSQL', context, { old: [noise] });
  await it.say('@old');
  const reader = new pg.Client(it.place);
  await reader.connect();
  await reader.query(statement);

  const pruning = it.runtime.prune({ olderThan: await mark() });
  await expect.poll(() => it.count('heads')).toBe(0);
  const fresh = await it.say('@fresh');
  await reader.end();
  const { warning, bytesBefore, bytesAfter } = await pruning;
  expect([warning, await it.ids()]).toEqual([undefined, [fresh]]);
  expect(bytesBefore - bytesAfter).toBeGreaterThan(500_000);
});

test('on PostgreSQL, a role that may not rewrite the tables is told so by a prune and by a purge', async (context) => {
  const it = await castOn('PostgreSQL', context);
  await it.say('@pruned');
  const before = (await mark()).toISOString();
  const purged = await it.say('@purged');
  await it.rows(`create role guest login password '${PASSWORD}';
    grant usage on schema verbatim to guest; grant all on all tables in schema verbatim to guest`);
  const asGuest = (...args) => it.cli(args, { env: { VERBATIM_STORE: it.place.replace('tester', 'guest') } });

  const stderr = expect.stringContaining('only the role that owns the tables');
  expect(await asGuest('prune', '--older-than', before)).toMatchObject({ code: 0, stderr });
  expect(await asGuest('rm', purged, '--purge')).toMatchObject({ code: 2, stderr });
  expect(await it.ids()).toEqual([]);
});
