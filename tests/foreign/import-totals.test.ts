import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { at, claudeLog, codexCount, codexStart, importing } from '../support/foreign-logs.js';
import { generateHomes, totalsOf } from '../support/homes/generate.js';
import { lacking } from '../support/needs.js';
import { peerPath } from '../support/peer-programs.js';
import { withPeers } from '../support/peers.js';
import { ROOT, rig, startNode } from '../support/rig.js';
import { scratch } from '../support/scratch.js';

const closeTo = (totals) => ({ ...totals, usd: expect.closeTo(totals.usd, 6) });

test("generated homes give the generator's totals, in either order and after they have grown", async () => {
  const homes = generateHomes(scratch(), { megabytes: 5, maxTurns: 3 });
  const texts = [...homes.files].map((file) => readFileSync(file, 'utf8'));
  const claudeReplies = texts.flatMap((text) => [...new Set(text.match(/"msg_\w+"/g))]);
  expect(claudeReplies.length).toBeGreaterThan(new Set(claudeReplies).size);
  expect(texts.filter((text) => text.includes('forked_from_id'))).not.toEqual([]);

  const [atOnce, backwards] = [await importing(), await importing()];
  for (const home of [homes.claude, homes.codex]) expect((await atOnce.runtime.import(home)).skipped).toEqual([]);
  for (const file of [...homes.files].reverse()) await backwards.runtime.import(file);
  expect(await atOnce.total()).toMatchObject(closeTo(totalsOf(homes.billed)));
  expect(await backwards.total()).toMatchObject(closeTo(totalsOf(homes.billed)));
  const lastWeek = await atOnce.runtime.cost(undefined, { since: homes.lastWeekStart });
  expect(lastWeek.total).toMatchObject(closeTo(totalsOf(homes.lastWeek)));

  homes.grow();
  for (const home of [homes.claude, homes.codex]) await atOnce.runtime.import(home);
  expect(await atOnce.total()).toMatchObject(closeTo(totalsOf(homes.billed)));
});

/** When a subagent's first two counts come in the same second, ccusage takes them for a copy of the parent's. */
function countsThatCcusageDrops(file) {
  const [meta, ...records] = readFileSync(file, 'utf8').trim().split('\n').map(JSON.parse);
  const [first, second] = records.filter(({ payload }) => payload?.type === 'token_count');
  const isDropped = meta.payload?.source.subagent && first.timestamp === second?.timestamp;
  return isDropped ? [first.payload.info.last_token_usage] : [];
}

test("ccusage gives the generator's totals too, but for the first response of some subagents of Codex", async (test) => {
  const ccusage = peerPath('ccusage');
  if (!ccusage) lacking(test, 'ccusage was not found. Name the folder in which npm has installed it in PEERS.');
  const home = scratch();
  const homes = generateHomes(home, { megabytes: 50, lastWeekMegabytes: 5 });
  const truth = (program) => totalsOf(homes.billed.filter((response) => response.program === program));
  async function ask(program) {
    const { done } = startNode([ccusage, program, 'daily', '--offline', '--json'], { cwd: home, env: { HOME: home } });
    return (await done).json().totals;
  }

  const claude = truth('claude-code');
  expect(await ask('claude')).toMatchObject({
    inputTokens: claude.uncachedInput,
    cacheReadTokens: claude.cacheRead,
    cacheCreationTokens: claude.cacheWrite,
    outputTokens: claude.output,
    totalCost: expect.closeTo(claude.usd, 6),
  });

  const codex = truth('codex');
  const dropped = [...homes.files].filter((file) => file.startsWith(homes.codex)).flatMap(countsThatCcusageDrops);
  const sumOfDropped = (field) => dropped.reduce((sum, counts) => sum + counts[field], 0);
  expect(dropped).toHaveLength(7);
  expect(await ask('codex')).toMatchObject({
    inputTokens: codex.uncachedInput - sumOfDropped('input_tokens'),
    cacheReadTokens: codex.cacheRead,
    outputTokens: codex.output - sumOfDropped('output_tokens'),
  });
});

test.each([
  ['parent', 'fork', 'other'],
  ['other', 'fork', 'parent'],
])(
  "a fork's copy of Codex's counts is its parent's, and an equal count elsewhere is not (%s first)",
  async (...order) => {
    const counts = [codexCount(100, 100), codexCount(200, 300)];
    const logs = {
      parent: [...codexStart('parent'), ...counts],
      fork: [...codexStart('fork', { forked_from_id: 'parent' }, 60), ...counts, codexCount(100, 400)],
      other: [...codexStart('other'), ...counts],
    };
    const it = await importing();
    for (const name of order) await it.take(name, logs[name]);
    expect(await it.total()).toMatchObject({ requests: 5, uncachedInput: 700 });
  },
);

test('a response is billed to the original and not to its branch, until the original is removed', async () => {
  const reply = (id, input_tokens) => ({
    id,
    model: 'claude-sonnet-4-5',
    content: [{ type: 'text', text: 'Yes.' }],
    usage: { input_tokens },
  });
  const history = [{ content: 'Open?' }, reply('msg_1', 300)];
  const it = await importing();
  const branchLog = claudeLog('a', [...history, { content: 'Sure?' }, reply('msg_2', 100)], { forkedFrom: {} });
  const [branch] = (await it.take('branch', branchLog)).sessions;
  const [original] = (await it.take('original', claudeLog('b', history))).sessions;
  await it.take('same-words', claudeLog('c', [{ content: 'Open?' }, reply('msg_3', 300)], { timestamp: at(900) }));

  const billedTo = async (session) => (await it.total(session)).uncachedInput;
  expect([await billedTo(original), await billedTo(branch)]).toEqual([300, 100]);
  expect(await it.total()).toMatchObject({ requests: 3, uncachedInput: 700 });
  expect((await it.cli(['rm', original])).code).toBe(0);
  expect(await billedTo(branch)).toBe(400);
});

test('a store that the first release filled counts copies once, and gains what that release passed over', async () => {
  const fixture = join(ROOT, 'fixtures/released-import');
  const it = await rig();
  cpSync(join(fixture, 'sessions.db'), it.store);
  const runtime = await it.boot();
  const total = { requests: 7, uncachedInput: 127 + 400 + 3, cacheRead: 100 };
  expect((await runtime.cost()).total).toMatchObject(total);

  const { changed, skipped } = await runtime.import(join(fixture, 'logs'));
  expect([changed.length, skipped]).toEqual([1, []]);
  expect((await runtime.cost()).total).toMatchObject({ ...total, requests: 8, cacheRead: 50_100 });
  expect((await runtime.import(join(fixture, 'logs'))).changed).toEqual([]);
  expect((await runtime.verify()).ok).toBe(true);
});

const REAL_RUNS = {
  claude: {
    call: { name: 'Bash', input: { command: 'echo xylophone' } },
    start: ['claude', '--print', '--allowedTools=Bash', '--model=claude-sonnet-4-5', 'Find the word.'],
    fork: (id) => ['claude', '--print', '--resume', id, '--fork-session', '--model=claude-sonnet-4-5', 'And now?'],
    logs: '.claude/projects',
  },
  codex: {
    call: { name: 'exec_command', input: { cmd: 'echo xylophone', yield_time_ms: 30_000 } },
    start: [
      'codex',
      'exec',
      '--skip-git-repo-check',
      '--sandbox=danger-full-access',
      '--model=gpt-5',
      'Find the word.',
    ],
    fork: (id) => ['codex', 'exec', '--skip-git-repo-check', '--model=gpt-5', 'fork', id, 'And now?'],
    logs: '.codex/sessions',
  },
};

test.for(Object.keys(REAL_RUNS))('a real %s that is tapped, forked and imported is billed once', async (name, test) => {
  const { call, start, fork, logs } = REAL_RUNS[name];
  const it = await importing();
  const moves = [{ call }, { text: 'It is found.', input: 2000 }, { text: 'Nothing.', input: 4000 }];
  await withPeers(test, it, moves, { isBuiltInProvider: true });
  const tap = async (args) => (await it.cli(['tap', '--upstream', it.env.ANTHROPIC_BASE_URL, '--', ...args])).stdout;
  const importOnly = await importing();

  expect(await tap(start)).toBe('It is found.\n');
  const [original] = (await importOnly.runtime.import(join(it.home, logs))).sessions;
  const [created] = await importOnly.runtime.log(original);
  expect(await tap(fork(created.data.foreign.id))).toBe('Nothing.\n');

  const total = { requests: 3, uncachedInput: 4300, cacheRead: 2700, output: 30 };
  const { changed, skipped } = await importOnly.runtime.import(join(it.home, logs));
  expect([changed.length, skipped]).toEqual([1, []]);
  expect(await importOnly.total()).toMatchObject(total);
  await it.runtime.import(join(it.home, logs));
  expect(await it.total()).toMatchObject(total);
  expect(await importOnly.history(changed[0])).toMatch(/Find the word.*xylophone.*It is found.*And now.*Nothing/);
});
