import { appendFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, rig } from '../support/rig.js';
import { scratch } from '../support/scratch.js';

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
