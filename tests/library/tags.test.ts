import { expect, test } from 'vitest';
import { rig } from '../support/rig.js';
import { placesFor, STORES } from '../support/stores.js';
import { browse, served, shows } from '../support/web.js';

const delegating = ({ messages }) =>
  messages.at(-1).content === 'Delegate.'
    ? { calls: [{ name: 'delegate', arguments: { task: 'Help.' } }] }
    : { text: 'Done.' };
const idsOf = (sessions) => sessions.map(({ id }) => id).sort();
const requestsBy = (groups) => Object.fromEntries(groups.map(({ id, usage }) => [id, usage.requests]));

test.for(STORES)('on %s, tags follow children and forks, and filter and group', async (kind, test) => {
  const it = await rig(delegating);
  const runtime = await it.boot({ store: await (await placesFor(kind, test))(it.home) });
  const run = async (prompt, tags) => (await runtime.run(prompt, { ...it.settings, tags })).session;
  const ada = await run('Delegate.', { user: 'ada', plan: 'pro' });
  const bob = await run('Hello.', { user: 'bob', plan: 'pro' });
  await run('Hello.');
  const fork = (await runtime.fork(ada)).session;
  const [child] = (await runtime.tree(ada)).children;

  expect(idsOf(await runtime.sessions({ tags: { user: 'ada' } }))).toEqual([ada, child.id, fork].sort());
  expect(idsOf(await runtime.sessions({ tags: { plan: 'pro', user: 'bob' }, limit: 1 }))).toEqual([bob]);
  expect(idsOf(await runtime.sessions({ tags: { plan: 'pro' }, search: 'hello' }))).toEqual([bob]);
  const grouped = await runtime.sessions({ by: 'tag:user' });
  expect(grouped.map(({ tags }) => tags?.user)).toEqual(['ada', 'ada', 'ada', undefined, 'bob']);

  const { total, tags } = await runtime.cost(undefined, { by: 'tag:user' });
  expect(requestsBy(tags)).toEqual({ ada: total.requests - 2, bob: 1, '': 1 });
  expect(requestsBy((await runtime.cost(undefined, { tags: { user: 'bob' } })).sessions)).toEqual({ [bob]: 1 });
  expect((await runtime.cost(ada, { tags: { user: 'bob' } })).sessions).toEqual([]);
  expect(it.model.received.filter(({ body }) => body.includes('bob'))).toEqual([]);
});

test('the command sets, keeps, replaces and clears tags', async () => {
  const it = await rig();
  const tagsAfter = async (...flags) => {
    await it.cli(['run', ...it.flags, ...flags, 'Go.']);
    return (await it.cli(['sessions', '--json'])).json()[0].tags;
  };
  expect(await tagsAfter('--tag', 'user==1+1', '--tag', 'plan=pro')).toEqual({ user: '=1+1', plan: 'pro' });
  expect(await tagsAfter('--continue')).toEqual({ user: '=1+1', plan: 'pro' });
  expect((await it.cli(['sessions', '--tag', 'plan=pro'])).stdout).toMatch(/Go\. +user==1\+1 plan=pro/);
  expect((await it.cli(['sessions', '--tag', 'plan=free'])).code).toBe(1);
  expect((await it.cli(['cost', '--by', 'tag:plan'])).stdout).toMatch(/^PLAN .*\npro +2 /);
  expect((await it.cli(['cost', '--by', 'tag:user', '--csv'])).stdout).toMatch(/,tag:user\n.*,"'=1\+1"\n$/);

  expect(await tagsAfter('--continue', '--tag', 'user=2')).toEqual({ user: '2' });
  expect(await tagsAfter('--continue', '--tag', 'none')).toBeUndefined();
  expect(await it.cli(['run', '--tag', 'user', 'Go.'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/user=42/),
  });
});

test.each([{ user: 42 }, { 'user id': 'a' }, { user: '' }, ['a']])('wrong tags are refused: %j', async (tags) => {
  const it = await rig();
  const runtime = await it.boot();
  await expect(runtime.run('Go.', { ...it.settings, tags })).rejects.toThrow(/Wrong settings: tags/);
  await expect(runtime.sessions({ tags })).rejects.toThrow(/Wrong tags/);
  await expect(runtime.cost(undefined, { tags })).rejects.toThrow(/Wrong tags/);
});

test('a tag narrows the usage page, and stays out of the page to share', async (test) => {
  const it = await rig();
  const runtime = await it.boot();
  for (const user of ['<b>ada</b>', '<b>ada</b>', 'bob@example.com']) {
    await runtime.run('Go.', { ...it.settings, preset: 'bare', tags: { user, plan: 'pro' } });
  }
  expect((await runtime.contextHtml()).html).not.toContain('bob@example.com');

  const page = await browse(test, (await served(it)).url.href);
  await page.getByRole('link', { name: 'Usage' }).first().click();
  await page.getByRole('button', { name: 'user', exact: true }).click();
  await page.getByRole('button', { name: '<b>ada</b>' }).click();
  await shows(page.locator('.figures'), 'Requests\n2');
  await page.getByRole('button', { name: 'Show more than user=<b>ada</b>' }).click();
  await shows(page.locator('.figures'), 'Requests\n3');
});
