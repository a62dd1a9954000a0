import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventNotice } from '../../src/frontends/views/chat/notices.js';
import { definePlugin, seams } from '../../src/index.js';
import { latch } from '../support/cast.js';
import { calling } from '../support/responses.js';
import { rig } from '../support/rig.js';
import { driven, WORLDS } from '../support/worlds.js';

const WAIT = 'until [ -e go ]; do sleep 0.02; done';

const newsIn = (it) => it.messages().filter(({ content }) => content?.includes?.('has ended:'));

/** Starts a job that waits for the file `go` and then runs `command`. */
async function withJob(command, options = {}) {
  const it = await driven(options);
  const started = await it.bash(`echo early; ${WAIT}; ${command}`, { background: true });
  const loggedNews = async () => (await it.events('inbox/added')).filter(({ data }) => data.kind === 'context');
  async function letItEnd() {
    writeFileSync(join(it.cwd, 'go'), '');
    await expect.poll(loggedNews).toHaveLength(1);
  }
  return { ...it, id: started.match(/job-[\w-]+/)[0], loggedNews, letItEnd };
}

test.for(['local', 'sandboxed'])('the end of a %s job is told once, and wakes nobody', async (world, context) => {
  const it = await withJob('seq 5000; echo "</context>"; exit 3', await WORLDS[world](context));
  await it.letItEnd();
  const [logged] = await it.loggedNews();
  expect(eventNotice(logged).text).toMatch(/^Background job-\S+ \(echo early; .*\) has ended: exit code 3$/);
  expect(await it.events('turn/started')).toHaveLength(1);

  await it.bash('true');
  const [{ content }, ...repeats] = newsIn(it);
  expect(repeats).toEqual([]);
  expect(content).toMatch(/exit code 3\n.*\n> 4999\n> 5000\n> &lt;\/context>\n<\/context>$/s);
  expect(content.length).toBeLessThan(3500);
  expect(await it.use('job', { id: it.id })).toMatch(/^(early\n)?1\n2\n3\n/);

  await it.session.close();
  await it.expectRebuilt();
  expect((await it.cli(['replay', 'last'])).code).toBe(0);
});

test('there is no news of a job that the model waited for or stopped, or that ended with the session', async () => {
  const it = await withJob('sleep 600');
  await it.use('job', { id: it.id, stop: true });
  const short = await it.bash('sleep 1', { background: true });
  expect(await it.use('job', { id: short.match(/job-[\w-]+/)[0], wait_seconds: 60 })).toContain('exit code 0');
  await it.bash('false', { background: true });
  await it.bash('sleep 600', { background: true });
  await it.session.close();
  expect(await it.loggedNews()).toEqual([]);
});

test('news is taken back if the model reads the job first', async () => {
  const it = await withJob('echo late');
  const held = latch();
  it.moves.push(held.before(calling('job', { id: it.id }))());
  const requests = it.model.received.length;
  const turn = it.session.run('Go.');
  await expect.poll(() => it.model.received.length).toBe(requests + 1);
  await it.letItEnd();
  held.open();
  await turn;
  expect(it.messages().at(-1).content).toContain('late\n[exit code 0]');
  expect(newsIn(it)).toEqual([]);
});

test('output that a hook could not check is left out', async () => {
  const censor = definePlugin({
    id: 'censor',
    setup: ({ add }) => add(seams.toolHooks, { name: 'censor', after: () => undefined }),
  });
  const it = await withJob('echo $((6 * 7))-secret', { plugins: [censor] });
  await it.letItEnd();
  await it.bash('true');
  expect(newsIn(it)).toEqual([{ role: 'user', content: expect.not.stringContaining('42-secret') }]);
});

test('a headless run shows the end of a job, and does not wait for one', async () => {
  const it = await rig([
    calling('bash', { command: 'sleep 600', background: true }),
    calling('bash', { command: `${WAIT}; exit 2`, background: true }),
    calling('bash', { command: 'touch go; sleep 1' }),
  ]);
  const { code, stderr } = await it.cli(['run', ...it.flags, 'Go.']);
  expect(code).toBe(0);
  expect(stderr.match(/has ended: .*/g)).toEqual(['has ended: exit code 2']);
});
