import { appendFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { latch } from '../support/cast.js';
import { ROOT, rig } from '../support/rig.js';
import { scratch } from '../support/scratch.js';
import { placesFor, STORES } from '../support/stores.js';

const titleOf = async (runtime, id) => (await runtime.sessions()).find((session) => session.id === id).title;

test('a session is renamed when closed, when open here and from another process, and the model never sees it', async () => {
  const it = await rig();
  const { session } = await it.run('First prompt.');
  const runtime = await it.boot();

  expect(await runtime.rename('last', '  Two\n\x1b lines\0 ')).toEqual({ session, title: 'Two lines' });
  await expect(runtime.rename(session, ' \n')).rejects.toThrow('The title is empty.');
  await expect(runtime.rename(session, 'x'.repeat(201))).rejects.toThrow('up to 200 characters');
  expect(await titleOf(runtime, session)).toBe('Two lines');

  const open = await runtime.open({ resume: session });
  await runtime.rename(session, 'Open here');
  expect(await titleOf(runtime, session)).toBe('Open here');
  const renamed = await it.cli(['rename', session, 'Zebra 🦓', '--json']);
  expect(renamed.json()).toEqual({ session, title: 'Zebra 🦓' });

  await open.run('Second prompt.');
  await open.close();
  expect(await titleOf(runtime, session)).toBe('Zebra 🦓');
  expect(await it.events('session/renamed')).toHaveLength(3);
  expect(await it.events('turn/started')).toHaveLength(2);
  expect(String(it.model.received.at(-1).body)).not.toContain('Zebra');
  expect(await runtime.sessions({ search: 'Zebra' })).toMatchObject([{ id: session }]);
  expect(await runtime.replay(session)).toMatchObject({ ok: true });
  await it.expectRebuilt();
});

test('an imported session keeps its title and its own times when its log grows', async () => {
  const folder = scratch();
  cpSync(join(ROOT, 'fixtures/imports/pi'), folder, { recursive: true });
  const file = join(
    folder,
    readdirSync(folder, { recursive: true }).find((name) => name.endsWith('.jsonl')),
  );
  const lines = readFileSync(file, 'utf8').split(/(?<=\n)/);
  const half = lines.findIndex((line) => line.includes('"user"')) + 1;
  writeFileSync(file, lines.slice(0, half).join(''));

  const runtime = await (await rig()).boot();
  const {
    sessions: [id],
  } = await runtime.import(file);
  await runtime.rename(id, 'Mine');
  appendFileSync(file, lines.slice(half).join(''));
  await runtime.import(file);

  const untouched = await (await rig()).boot();
  await untouched.import(file);
  const replyTimes = async (from) =>
    (await from.log(id)).filter(({ source }) => source === 'model').map(({ time }) => time);
  expect(await replyTimes(runtime)).not.toEqual([]);
  expect(await replyTimes(runtime)).toEqual(await replyTimes(untouched));
  expect(await titleOf(runtime, id)).toBe('Mine');
  expect(await runtime.verify()).toMatchObject({ ok: true });
});

test('a tapped session is renamed while the tap runs', async () => {
  const it = await rig();
  const runtime = await it.boot();
  const tap = await runtime.tap();
  const body = JSON.stringify({ model: 'm', stream: true, messages: [{ role: 'user', content: 'Hello.' }] });
  await (await tap.fetch(`${it.model.baseUrl}/chat/completions`, { method: 'POST', body })).text();
  await expect.poll(() => runtime.sessions()).toHaveLength(1);

  const { session } = await runtime.rename('last', 'Tapped');
  expect(await titleOf(runtime, session)).toBe('Tapped');
  expect(await runtime.verify()).toMatchObject({ ok: true });
});

test('a rename does not make an old session the one to continue', async () => {
  const it = await rig();
  const old = await it.run('Old.');
  const recent = await it.run('Recent.');
  expect((await it.cli(['rename', old.session, 'Done with'])).code).toBe(0);
  expect(await it.run('Go on.', { continue: true })).toMatchObject({ session: recent.session });
});

test('a fork takes the title that its origin had at that point, and each is renamed alone', async () => {
  const it = await rig();
  const { session } = await it.run('First prompt.');
  const runtime = await it.boot();
  const at = (await it.events()).length;
  await runtime.rename(session, 'Origin');
  const forks = [await runtime.fork(session, { at }), await runtime.fork(session), await runtime.fork(session)];
  await runtime.rename(forks[2].session, 'Fork');

  const titles = await Promise.all([{ session }, ...forks].map((one) => titleOf(runtime, one.session)));
  expect(titles).toEqual(['Origin', 'First prompt.', 'Origin', 'Fork']);
  expect(await runtime.verify()).toMatchObject({ ok: true });
});

test('an odd title stays text, holds no key, and is refused if nothing of it can be seen', async () => {
  const it = await rig();
  const { session } = await it.run('First prompt.');
  const env = { OPENAI_API_KEY: 'sk-dummy-from-env-1' };
  const runtime = await it.boot({ env, keys: { deepseek: 'sk-dummy-given-2' } });
  for (const [given, title] of [
    ['sk-dummy-from-env-1 sk-dummy-given-2', '[masked credential] [masked credential]'],
    ['half \ud83e', 'half \ufffd'],
    ['👩‍💻'.repeat(66), '👩‍💻'.repeat(66)],
    [`'; drop table events; -- <b>$(x) %_\\`, `'; drop table events; -- <b>$(x) %_\\`],
  ]) {
    expect(await runtime.rename(session, given)).toEqual({ session, title });
    expect(await titleOf(runtime, session)).toBe(title);
  }
  for (const unseen of ['\u200b\u202e', '\ufeff', undefined]) {
    await expect(runtime.rename(session, unseen)).rejects.toThrow('The title is empty.');
  }

  expect((await it.cli(['rename', 'last', '--', '--json'])).stdout).toBe(
    `Session ${session} is now called "--json".\n`,
  );
  expect(await it.cli(['rename', 'zzz', 'Title'])).toMatchObject({ stderr: expect.stringContaining('no session') });
});

test.for(STORES)('in %s, a session is renamed from elsewhere in the middle of a request', async (kind, test) => {
  const reply = latch();
  const it = await rig(reply.before());
  const store = await (await placesFor(kind, test))(it.home);
  const owner = await it.boot({ store });
  const other = await it.boot({ store });
  const turn = owner.run('First prompt.', it.settings);
  await reply.reached;

  const { session } = await other.rename('last', 'While it runs');
  expect(await other.sessions()).toMatchObject([{ title: 'While it runs', status: 'running' }]);
  reply.open();
  expect(await turn).toMatchObject({ status: 'completed' });

  await other.rename(session, 'Afterwards');
  expect(await owner.sessions()).toMatchObject([{ title: 'Afterwards', status: 'completed' }]);
  expect(it.model.received).toHaveLength(1);
  expect(await other.verify()).toMatchObject({ ok: true });
});
