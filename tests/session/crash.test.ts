import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { expectGone, pidsIn } from '../support/processes.js';
import { call, calling, delta, opening } from '../support/responses.js';
import { cold, resultsIn, rig } from '../support/rig.js';
import { scratch } from '../support/scratch.js';

const LINGERING = 'echo ran >> b.txt; sleep 600 & echo $! $BASHPID $$ > pids; wait';

test('a call that a kill left unanswered gets one result, and is not run again', async () => {
  const calls = [call('bash', { command: 'echo A' }, 'a'), call('bash', { command: LINGERING }, 'b')];
  const it = await rig([{ calls: [...calls, call('bash', { command: 'touch c.txt' }, 'c')] }]);
  const { child, done } = it.start(['run', ...it.flags, 'Start.']);
  const pids = await pidsIn(join(it.cwd, 'pids'));
  child.kill('SIGKILL');
  await done;
  await expectGone(pids);

  const before = await it.events();
  expect((await it.cli(['verify', 'last'])).code).toBe(0);
  expect(await it.events(), 'a reader repairs nothing').toEqual(before);

  for (const prompt of ['go on', 'and again']) expect((await it.cli(['run', '--continue', prompt])).code).toBe(0);
  expect(it.messages(1).slice(-4)).toEqual([
    { role: 'tool', tool_call_id: 'a', content: 'A\n' },
    { role: 'tool', tool_call_id: 'b', content: expect.stringMatching(/interrupted.*effects are unknown/) },
    { role: 'tool', tool_call_id: 'c', content: expect.stringContaining('was not run') },
    { role: 'user', content: 'go on' },
  ]);
  expect(readFileSync(join(it.cwd, 'b.txt'), 'utf8')).toBe('ran\n');
  expect(existsSync(join(it.cwd, 'c.txt'))).toBe(false);
  expect((await it.events('tool/result')).map(({ data }) => data.outcome)).toEqual(['ok', 'interrupted', 'refused']);
  await it.expectRebuilt();
});

test('after kill -9 at any moment, --continue works, nothing seen is missing and no tool runs twice', async () => {
  let [victim, killAt, delay] = [undefined, 0, 0];
  const it = await rig((request, index) => {
    if (index === killAt) setTimeout(delay).then(victim.kill.bind(victim, 'SIGKILL'));
    if (request.messages.at(-1).content === 'Finish.') return { text: 'Done.' };
    return { calls: ['a', 'b'].map((name) => call('bash', { command: `echo ${index}${name} | tee -a ran.txt` })) };
  });
  const moments = fc.sample(fc.tuple(fc.nat(2), fc.nat(25)), { seed: 1, numRuns: 25 });
  for (const [round, [requests, milliseconds]] of moments.entries()) {
    const { child, done } = it.start(['run', ...(round === 0 ? it.flags : ['--continue']), `Round ${round}.`]);
    [victim, killAt, delay] = [child, it.model.received.length + requests, milliseconds];
    // Some die before their first request: while starting, taking the lease or repairing.
    if (round % 4 === 3) setTimeout(100 + milliseconds * 10).then(() => child.kill('SIGKILL'));
    expect((await done).code).toBe(null);
  }
  killAt = -1;
  expect(await it.cli(['run', '--continue', 'Finish.'])).toMatchObject({ code: 0, stdout: 'Done.\n' });

  const final = it.messages();
  for (const { request } of it.model.received)
    expect(final.slice(0, request.messages.length)).toEqual(request.messages);
  const ran = readFileSync(join(it.cwd, 'ran.txt'), 'utf8').match(/.*\n/g);
  expect(new Set(ran).size).toBe(ran.length);
  expect(ran).toEqual(expect.arrayContaining(resultsIn(final).filter((text) => /^\d/.test(text))));
  await cold(it.store, async (archive) => {
    const { ok, requests } = await archive.verify();
    const rebuilt = [];
    for (const { n } of requests) rebuilt.push(Buffer.from((await archive.request('last', n)).body).toString());
    expect(ok).toBe(true);
    expect(it.model.received.filter(({ body }) => !rebuilt.includes(body.toString()))).toEqual([]);
  });
});

test.each(['SIGINT', 'SIGTERM', 'SIGHUP'])(
  '%s in a command leaves a resumable session and nothing else',
  async (signal) => {
    const it = await rig([calling('bash', { command: `echo so far; ${LINGERING}` })]);
    const TMPDIR = scratch();
    const { child, done } = it.start(['run', ...it.flags, '--json', 'Start.'], { env: { TMPDIR } });
    const pids = await pidsIn(join(it.cwd, 'pids'));
    child.kill(signal);
    const { code, json } = await done;
    expect([code, json().status]).toEqual([130, 'cancelled']);
    await expectGone(pids);
    expect(readdirSync(TMPDIR)).toEqual([]);

    expect((await it.cli(['run', '--continue', 'Go on.'])).code).toBe(0);
    expect(resultsIn(it.messages())).toEqual(['Error: so far\n[cancelled]']);
    await it.expectRebuilt();
  },
);

test('Ctrl-C in a stream that has no text yet leaves no reply in the history', async () => {
  const it = await rig([opening(delta({ reasoning_content: 'Hm' }))]);
  const { child, done } = it.start(['run', ...it.flags, 'Start.']);
  await expect.poll(() => it.model.received.length).toBe(1);
  child.kill('SIGINT');
  expect(await done).toMatchObject({ code: 130, stdout: '', stderr: expect.stringContaining('--resume') });
  expect((await it.cli(['run', '--continue', 'Go on.'])).code).toBe(0);
  expect(it.messages().map(({ role }) => role)).not.toContain('assistant');
  await it.expectRebuilt();
});
