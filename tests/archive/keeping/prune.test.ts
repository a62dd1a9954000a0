import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { cutoffOf } from '../../../src/archive/keeping/age.js';
import { postMail } from '../../../src/core/log/mailbox.js';
import { SqlStore } from '../../../src/providers/store/sql-store.js';
import { createArchive } from '../../../src/runtime/archive.js';
import { delegating, latch } from '../../support/cast.js';
import { branchedHomes, expectSameSums } from '../../support/figures.js';
import { calling } from '../../support/responses.js';
import { cold, rig } from '../../support/rig.js';
import { openStore, STORES } from '../../support/stores.js';
import { sandboxed } from '../../support/worlds.js';
import { commandJson } from '../helpers.js';
import { castOn, mark, noise } from './helpers.js';

const reasonsIn = ({ spared }) => Object.fromEntries(spared.map(({ session, reason }) => [session, reason]));

/** Prunes all that is idle, and lets something happen between the choice and the removal. */
function pruneAround(place, meanwhile) {
  return cold(place, (archive, store) => {
    const trimListed = store.trimListed.bind(store);
    store.trimListed = async (...args) => {
      await meanwhile();
      return trimListed(...args);
    };
    return archive.prune({ olderThan: '0h' });
  });
}

/** Has another process prune all that is idle, just before this one next takes a lease. */
function pruneBeforeNextLease(it) {
  const spy = vi.spyOn(SqlStore.prototype, 'acquire').mockImplementation(async function (session) {
    spy.mockRestore();
    await it.cli(['prune', '--older-than', '0h']);
    return this.acquire(session);
  });
}

describe.for(STORES)('on %s', (kind) => {
  test('an old tree goes with all that it had, the store shrinks, and a dry run only says so', async (context) => {
    const it = await castOn(kind, context, { old: [delegating('@child')], child: [noise] });
    const old = await it.say('@old');
    await it.runtime.whatif(old, 1, { samples: 1 });
    await it.runtime.cost();
    const before = (await mark()).toISOString();
    const events = await it.count('events');

    const planned = await commandJson(it, 'prune', '--older-than', before, '--dry-run');
    expect(planned).toMatchObject({ before, dryRun: true, removed: [old, expect.any(String), expect.any(String)] });
    expect((await commandJson(it, 'prune', '--older-than', '1h', '--dry-run')).removed).toEqual([]);
    expect([await it.count('events'), await it.count('blobs')]).toEqual([events, 1]);

    const pruned = await commandJson(it, 'prune', '--older-than', before);
    expect(pruned.removed.sort()).toEqual(planned.removed.sort());
    expect(pruned.bytesBefore - pruned.bytesAfter).toBeGreaterThan(500_000);
    if (kind === 'SQLite') expect(statSync(it.place).size + statSync(`${it.place}-wal`).size).toBe(pruned.bytesAfter);
    for (const table of ['events', 'heads', 'sessions', 'blobs', 'blob_refs', 'figure_totals', 'figure_requests']) {
      expect([table, await it.count(table)]).toEqual([table, 0]);
    }
  });

  test('a tree is as young as its youngest child or experiment', async (context) => {
    const it = await castOn(kind, context, { parent: [delegating('@child')] });
    const parent = await it.say('@parent');
    const probed = await it.say('@probed');
    const idle = await it.say('@idle');
    const olderThan = await mark();
    await it.say('@again', { resume: (await it.runtime.tree(parent)).children[0].id });
    await it.runtime.whatif(probed, 1, { samples: 1 });

    expect(await it.runtime.prune({ olderThan })).toMatchObject({ removed: [idle], spared: [] });
  });

  test('what is live or waiting is spared with its reason, and a turn that was killed is not', async (context) => {
    const held = latch();
    const it = await castOn(kind, context, {
      sleeps: [calling('schedule', { message: 'Look again.', seconds: 9999 })],
      asks: [calling('bash', { command: 'true' })],
      killed: [held.before()],
    });
    const live = await it.runtime.open(it.settings);
    await live.run('@live');
    const mailed = await it.say('@mailed');
    await it.runtime.send(mailed, 'Later.');
    const sleeps = await it.say('@sleeps');
    const asks = await it.say('@asks', { ask: ['bash'], waitForApproval: true });
    const answered = await it.say('@asks', { ask: ['bash'], waitForApproval: true });
    await it.runtime.answer((await it.runtime.approvals(answered))[0].id, 'once');
    const killed = it.start(['run', ...it.flags, '@killed']);
    await held.reached;
    killed.child.kill('SIGKILL');
    await killed.done;
    const [{ id: cutOff }] = await it.runtime.sessions({ limit: 1 });

    const { stdout } = await it.cli(['prune', '--older-than', '0h', '--dry-run']);
    expect(stdout).toMatch(new RegExp(`Would spare 5 old trees:[^]*${mailed} +it has unread mail +@mailed`));
    const pruned = await commandJson(it, 'prune', '--older-than', '0h');
    expect(reasonsIn(pruned)).toEqual({
      [live.id]: 'live',
      [mailed]: 'mail',
      [sleeps]: 'wakeup',
      [asks]: 'approval',
      [answered]: 'approval',
    });
    expect(pruned.removed).toEqual([cutOff]);
    expect((await live.run('@live again')).status).toBe('completed');
    expect((await it.runtime.verify()).ok).toBe(true);
  });

  test('origins stay whole for as long as a fork does, also through one that was removed', async (context) => {
    const it = await castOn(kind, context);
    const first = await it.say('@first');
    const middle = await it.say('@middle', { resume: (await it.runtime.fork(first)).session });
    const { session: last } = await it.runtime.fork(middle);
    await it.runtime.rm(middle);
    const olderThan = await mark();
    await it.say('@last', { resume: last });

    expect(await it.runtime.prune({ olderThan })).toMatchObject({
      removed: [],
      spared: [{ session: first, title: '@first', reason: 'fork', heldBy: middle }],
    });
    expect((await it.runtime.verify()).ok).toBe(true);
    expect((await it.runtime.prune({ olderThan: await mark() })).removed.sort()).toEqual([first, last].sort());
    expect(await it.count('events')).toBe(0);
  });

  test('a session that wakes between the choice and the removal stays', async (context) => {
    const it = await castOn(kind, context);
    const ids = {};
    for (const name of ['opened', 'mailed', 'forked', 'resumed', 'idle']) ids[name] = await it.say(`@${name}`);
    const other = await openStore(it.place);
    onTestFinished(() => other.close());

    const pruned = await pruneAround(it.place, async () => {
      await other.acquire(ids.opened);
      await it.runtime.send(ids.mailed, 'Wake up.');
      await it.cli(['fork', ids.forked]);
      await it.say('@again', { resume: ids.resumed });
    });
    expect(pruned.removed).toEqual([ids.idle]);
    expect(reasonsIn(pruned)).toEqual({ [ids.opened]: 'live', [ids.mailed]: 'mail', [ids.forked]: 'fork' });
    expect([(await it.ids()).length, (await it.runtime.verify()).ok]).toEqual([5, true]);
  });

  test('while writers wait, only the sessions that bear on the old trees are read', async (context) => {
    const it = await castOn(kind, context, { old: [delegating('@child')] });
    const old = await it.say('@old');
    const olderThan = await mark();
    await it.say('@young');

    const seen = [];
    const { removed } = await cold(it.place, (archive, store) => {
      const trimListed = store.trimListed.bind(store);
      store.trimListed = (choose, isNeeded) =>
        trimListed((beginnings, listings) => {
          seen.push(beginnings.length, listings.length);
          return choose(beginnings, listings);
        }, isNeeded);
      return archive.prune({ olderThan });
    });
    expect([removed, seen]).toEqual([
      [old, expect.any(String)],
      [2, 2],
    ]);
  });

  test('a session that goes while it is resumed, or while its fork is imported, is named as removed', async (context) => {
    const it = await castOn(kind, context);
    const origin = await it.say('@origin');
    const { session: fork } = await it.runtime.fork(origin);
    await it.cli(['export', fork, '-o', 'fork.jsonl']);
    await it.runtime.rm(fork);

    pruneBeforeNextLease(it);
    await expect(it.runtime.import(join(it.cwd, 'fork.jsonl'))).rejects.toThrow(`${origin} has just been removed`);
    expect(await it.count('events')).toBe(0);

    const resume = await it.say('@resumed');
    pruneBeforeNextLease(it);
    await expect(it.say('@again', { resume })).rejects.toThrow(`${resume} has just been removed`);
    expect(await it.count('events')).toBe(0);
  });

  test('the files that a pruned session had in common with another can still be undone', async (context) => {
    const write = calling('bash', { command: 'seq 5000 > numbers.txt' });
    const it = await castOn(kind, context, { old: [write], young: [calling('bash', { command: 'rm numbers.txt' })] });
    const old = await it.say('@old');
    const olderThan = await mark();
    const young = await it.say('@young');

    expect((await it.runtime.prune({ olderThan })).removed).toEqual([old]);
    await it.runtime.undo(young);
    expect(statSync(join(it.cwd, 'numbers.txt')).size).toBe(23_893);
    expect((await it.runtime.verify()).ok).toBe(true);
  });

  test('mail for a session that goes at that moment is refused, and not lost in silence', async (context) => {
    const it = await castOn(kind, context);
    const session = await it.say('@old');
    const store = await openStore(it.place);
    onTestFinished(() => store.close());

    await it.runtime.prune({ olderThan: await mark() });
    const posted = postMail({ store, secrets: JSON }, session, 'late', 'followup', 'Hello?');
    await expect(posted).rejects.toMatchObject({ code: 'not_found' });
  });

  test('two prunes at once leave a running process unharmed', async (context) => {
    const it = await castOn(kind, context, (name, step) =>
      name === 'busy' && step < 30 ? calling('bash', { command: `echo ${step}` }) : undefined,
    );
    const old = [await it.say('@one'), await it.say('@two')];
    const before = (await mark()).toISOString();

    const running = it.cli(['run', ...it.flags, '--json', '@busy']);
    await expect.poll(() => it.askedBy('busy').length).toBeGreaterThan(0);
    const prunes = await Promise.all([1, 2].map(() => commandJson(it, 'prune', '--older-than', before)));
    expect(prunes.flatMap(({ removed }) => removed).sort()).toEqual(old.sort());
    expect((await running).json().status).toBe('completed');
    expect((await it.runtime.verify()).ok).toBe(true);
  });

  test('a kill among thousands of sessions leaves each whole or gone, and the next prune finishes', async (context) => {
    const it = await castOn(kind, context);
    const model = await it.say('@old');
    // These logs are copies under other ids. They would not verify, which a prune does not need.
    const numbers = 'with recursive copies(n) as (select 1 union all select n + 1 from copies where n < 4000)';
    const copy = (table, columns, key) =>
      it.rows(`${numbers} insert into $.${table} select ${columns} from $.${table}, copies where ${key} = '${model}'`);
    await copy('heads', "'c' || n, seq, hash, time, fence, owner, expires, removed, seat", 'session');
    await copy('events', "'c' || n, seq, time, type, source, hash, data", 'session');
    await copy('sessions', "'c' || n, 'c' || n, parent, summary", 'id');
    const eventsEach = (await it.runtime.log(model)).length;

    const pruning = it.start(['prune', '--older-than', '0h']);
    await expect.poll(() => it.count('heads'), { interval: 10, timeout: 100_000 }).toBeLessThan(4001);
    pruning.child.kill('SIGKILL');
    await pruning.done;
    const [left] = await it.rows(`select (select count(*) from $.heads) as heads,
      (select count(*) from $.sessions) as sessions, (select count(*) from $.events) / ${eventsEach}.0 as logs`);
    expect(new Set(Object.values(left).map(Number)).size).toBe(1);

    const { bytesAfter } = await commandJson(it, 'prune', '--older-than', '0h');
    expect([await it.count('events'), bytesAfter < 2 ** 20]).toEqual([0, true]);
  }, 200_000);
});

test('a queued task is spared until a worker has done it', async (context) => {
  const it = await castOn('PostgreSQL', context);
  const [session] = (await commandJson(it, 'enqueue', ...it.flags, '@task')).sessions;
  expect(reasonsIn(await it.runtime.prune({ olderThan: await mark() }))).toEqual({ [session]: 'queued' });

  it.start(['worker']);
  await expect.poll(async () => (await it.runtime.prune({ olderThan: '0h' })).removed).toEqual([session]);
  expect(it.askedBy('task')).toHaveLength(1);
});

test('a tree that was killed and then cancelled is not held by the reports of its children', async (context) => {
  const held = latch();
  const it = await castOn('SQLite', context, { parent: [delegating('@child')], child: [held.before()] });
  const killed = it.start(['run', ...it.flags, '@parent']);
  await held.reached;
  killed.child.kill('SIGKILL');
  await killed.done;
  await it.cli(['cancel', 'last']);

  const { removed, spared } = await it.runtime.prune({ olderThan: await mark() });
  expect([removed.length, spared]).toEqual([2, []]);
});

test('a tree with unmerged work in an isolated copy is spared', async (context) => {
  const it = await castOn('SQLite', context, {
    parent: [delegating({ task: '@child', isolated: true })],
    child: [calling('bash', { command: 'echo work > new.txt' }), () => (response) => response.writeHead(400).end()],
  });
  const parent = await it.say('@parent', sandboxed(context));
  const child = (await it.runtime.tree(parent)).children[0].id;

  const { spared } = await it.runtime.prune({ olderThan: await mark() });
  expect(spared).toMatchObject([{ session: parent, reason: 'unmerged', heldBy: child }]);
  const [copy] = readdirSync(join(it.home, 'isolated'));
  expect(existsSync(join(it.home, 'isolated', copy, 'workspace/new.txt'))).toBe(true);
});

test('an import brings no pruned log back, even one that it had no note of, and a copied reply keeps its bill', async (context) => {
  const it = await castOn('SQLite', context);
  const homes = branchedHomes();
  const runtime = await it.boot({ env: { CLAUDE_CONFIG_DIR: homes.claude, CODEX_HOME: homes.codex } });
  await runtime.import();
  await it.rows('drop table imported_files');
  const branch = (await runtime.cost()).sessions.find(({ copies }) => copies);
  const olderThan = await mark();
  await runtime.send(branch.id, 'This holds it.');

  expect((await runtime.prune({ olderThan })).removed.length).toBeGreaterThan(1);
  const kept = await it.ids();
  const [alone] = (await runtime.cost(branch.id)).sessions;
  expect(alone.usage.requests).toBe(branch.usage.requests + branch.copies);
  expectSameSums((await runtime.cost()).total, (await runtime.cost(branch.id)).total);
  await runtime.import();
  expect(await it.ids()).toEqual(kept);
});

test('a store with none of the optional members is pruned too, and says that it has no backup', async (context) => {
  const it = await castOn('SQLite', context, { sleeps: [calling('schedule', { message: 'Soon.', seconds: 9999 })] });
  const idle = await it.say('@idle');
  const sleeps = await it.say('@sleeps');
  const olderThan = await mark();

  await cold(it.place, async (_archive, store) => {
    const optional = { trimListed: undefined, size: undefined, copyTo: undefined, readMatching: undefined };
    const archive = createArchive(() => Object.assign(store, optional));
    expect(await archive.prune({ olderThan })).toMatchObject({ removed: [idle], spared: [{ session: sleeps }] });
    await expect(archive.backup(join(it.home, 'copy.db'))).rejects.toThrow('cannot write a backup');
  });
});

test.each([
  ['12h', '2026-02-28T12:00:00.000Z'],
  ['28d', '2026-02-01T00:00:00.000Z'],
  ['2w', '2026-02-15T00:00:00.000Z'],
  ['1y', '2025-03-01T00:00:00.000Z'],
  ['99999999999y', '1970-01-01T00:00:00.000Z'],
  ['2026-01-31', '2026-01-31T00:00:00.000Z'],
  ['2026-01-31T09:00+01:00', '2026-01-31T08:00:00.000Z'],
])('the age %s reaches back to %s', (age, cutoff) => {
  expect(cutoffOf(age, Date.parse('2026-03-01'))).toBe(cutoff);
});

test('an age or an option that could be meant otherwise removes nothing', async () => {
  const it = await rig();
  await it.run('Keep me.');
  const runtime = await it.boot();
  for (const olderThan of ['', '30', '6m', '-1d', '1.5d', '2026-02-30', '2999-01-01', 0, null, new Date(Number.NaN)]) {
    await expect(runtime.prune({ olderThan })).rejects.toMatchObject({ code: 'usage' });
  }
  for (const options of [undefined, { olderThan: '0h', dry_run: true }, { olderThan: '0h', dryRun: 'yes' }]) {
    await expect(runtime.prune(options)).rejects.toMatchObject({ code: 'usage' });
  }
  expect(await it.cli(['prune'])).toMatchObject({ code: 2, stderr: expect.stringContaining('--older-than') });
  expect(await runtime.sessions()).toHaveLength(1);
});
