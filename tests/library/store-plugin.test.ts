import { expect, test } from 'vitest';
import { definePlugin, defineTool, seams, z } from '../../src/index.js';
import { openSqlite } from '../../src/providers/store/sqlite/open.js';
import { rig } from '../support/rig.js';
import { scratch } from '../support/scratch.js';

const REQUIRED_METHODS = [
  ...['acquire', 'renew', 'release', 'occupy', 'vacate', 'append', 'head', 'read', 'blob', 'index'],
  ...['beginnings', 'trim', 'erase', 'post', 'mailbox', 'discard'],
];

/** A store as a plugin for the first release has it: no optional member, and only the filters of that time. */
const plainStore = definePlugin({
  id: 'store',
  async setup({ provide, onDispose }) {
    const inner = await openSqlite(`${scratch()}/own.db`);
    onDispose(() => inner.close());
    provide(seams.store, {
      ...Object.fromEntries(REQUIRED_METHODS.map((name) => [name, inner[name].bind(inner)])),
      list: ({ prefix, root, parents, limit, offset } = {}) => inner.list({ prefix, root, parents, limit, offset }),
    });
  },
});

test('on a store of the first release, tags filter and group, and an approval waits', async () => {
  const it = await rig([{ text: 'Hello.' }, { calls: [{ name: 'pay', arguments: {} }] }]);
  const pay = defineTool({
    name: 'pay',
    description: 'Pay.',
    input: z.object({}),
    needsApproval: true,
    run: () => 'Paid.',
  });
  const runtime = await it.boot({ plugins: [plainStore], tools: [pay] });
  const options = { ...it.settings, preset: 'bare', waitForApproval: true };
  const ada = await runtime.run('Hello.', { ...options, tags: { user: 'ada' } });
  const bob = await runtime.run('Pay.', { ...options, tags: { user: 'bob' } });

  expect(await runtime.approvals()).toEqual(bob.approvals);
  expect(await runtime.approvals(ada.session)).toEqual([]);
  expect(await runtime.answer(bob.approvals[0].id, 'once')).toMatchObject({ needsResume: true });
  expect(await runtime.resume(bob.session)).toMatchObject({ status: 'completed' });
  expect(it.messages().at(-1).content).toBe('Paid.');

  expect(await runtime.sessions({ tags: { user: 'ada' } })).toMatchObject([{ id: ada.session }]);
  expect((await runtime.cost(undefined, { tags: { user: 'ada' } })).total.requests).toBe(1);
  const { tags } = await runtime.cost(undefined, { by: 'tag:user' });
  expect(Object.fromEntries(tags.map(({ id, usage }) => [id, usage.requests]))).toEqual({ ada: 1, bob: 2 });
});
