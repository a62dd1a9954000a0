import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openSqlite } from '../../src/providers/store/sqlite/open.js';
import { rig } from '../support/rig.js';

const numbers = (count) => Array.from({ length: count }, (_, n) => n);

test('sessions that run at once each keep their own log, and share one run of the key command', async () => {
  const it = await rig(({ messages }) => ({ text: `Echo: ${messages.at(-1).content}` }));
  const keyCommand = 'echo run >> runs; echo dummy-from-command';
  const runtime = await it.boot({ config: { providers: { compatible: { keyCommand } } } });
  const prompts = numbers(40).map((n) => `${n} "é😀\\\0\u2028'`);
  const run = (prompt) => runtime.run(prompt, { ...it.settings, preset: 'bare', tags: { prompt } });

  const results = await Promise.all(prompts.map(run));
  expect(results.map(({ text }) => text)).toEqual(prompts.map((prompt) => `Echo: ${prompt}`));
  expect(await runtime.verify()).toMatchObject({ ok: true, requests: { length: 40 } });
  const listed = (await runtime.sessions()).map(({ status, tags }) => [status, tags.prompt]);
  expect(listed.sort()).toEqual(prompts.map((prompt) => ['completed', prompt]).sort());

  const again = await Promise.all(results.map(({ session }) => runtime.run('Again.', { resume: session })));
  expect(again.map(({ text }) => text)).toEqual(prompts.map(() => 'Echo: Again.'));
  expect(readFileSync(join(it.home, 'runs'), 'utf8')).toBe('run\n');
});

test('among calls that SQLite serves together, one that fails gets its own error', async () => {
  const store = await openSqlite(':memory:');
  onTestFinished(() => store.close());
  const outcomes = async (calls) => (await Promise.allSettled(calls)).map(({ reason }) => reason?.code ?? 'ok');
  const append = (lease, after = 0) => {
    const record = { seq: after + 1, time: 't', type: 'x', source: 'core', hash: lease.session, data: '{}' };
    return store.append([{ lease, after, records: [{ ...record, session: lease.session }], blobs: [], mail: [] }]);
  };

  const acquiring = ['a', 'b', 'c', 'd', 'd'].map((session) => store.acquire(session));
  expect(await outcomes(acquiring)).toEqual(['ok', 'ok', 'ok', 'ok', 'session_in_use']);
  const [a, b, c, d] = await Promise.all(acquiring.slice(0, 4));
  await Promise.all([store.release({ ...a, fence: 9 }), store.release({ ...b, fence: 9 }), store.release(c)]);

  expect(await outcomes([append(a), append(b), append(c), append(d, 5)])).toEqual([
    'ok',
    'ok',
    'lease_lost',
    'invariant',
  ]);
  expect(await outcomes([a, b, c].map((lease) => store.renew(lease)))).toEqual(['ok', 'ok', 'lease_lost']);
  const heads = await Promise.all(['a', 'b', 'c', 'd'].map((session) => store.head(session)));
  expect(heads.map(({ seq }) => seq)).toEqual([1, 1, 0, 0]);

  await store.post('b', { id: 'm', body: 'hello' });
  const mailboxes = await Promise.all(['a', 'b', 'c'].map((session) => store.mailbox(session)));
  expect(mailboxes).toEqual([[], [{ id: 'm', body: 'hello' }], []]);
});
