import { appendFileSync, cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decompress } from 'fzstd';
import { Kysely, sql } from 'kysely';
import { expect, test } from 'vitest';
import { sqliteDialect } from '../../src/providers/store/sqlite/sqlite-dialect.js';
import { BIN, ROOT, rig, startNode } from '../support/rig.js';
import { plant } from '../support/scratch.js';
import { onTerminal } from '../support/terminal.js';

const HOMES = join(ROOT, 'fixtures/imports');
const MAIN = {
  'claude-code': 'projects/-srv-shop/shop.jsonl',
  codex: 'sessions/2026/01/01/rollout-shop.jsonl',
  dsh: 'sessions/--srv-shop--/shop/session.jsonl.zstd',
  pi: 'agent/sessions/--srv-shop--/shop.jsonl',
};
/** Claude Code's log has the first call's result here, and no sign yet that the reply has a second call. */
const WITHIN_A_REPLY = 8;
const TOTAL = { requests: 4, uncachedInput: 190, cacheRead: 200, output: 27 };

function linesOf(tool) {
  const bytes = readFileSync(join(HOMES, tool, MAIN[tool]));
  return Buffer.from(tool === 'dsh' ? decompress(bytes) : bytes)
    .toString()
    .trimEnd()
    .split('\n');
}

/** A log as it would be whenever and in however many parts it was imported. */
const essence = (events) =>
  events
    .filter(({ type }) => type !== 'import/advanced')
    .map(({ type, source, time, data }) => [type, source, time, data.content, data.usage]);

async function importing(files = {}) {
  const it = await rig([], files);
  const runtime = await it.boot();
  return { ...it, runtime, take: (name) => runtime.import(join(it.cwd, name)) };
}

test.each([...Object.keys(MAIN), 'opencode'])(
  'the home of %s gives its sessions, which can be asked and forked, but not verified',
  async (tool) => {
    const it = await rig();
    const { sessions, skipped } = (await it.cli(['import', join(HOMES, tool), '--json'])).json();
    const [[root], runtime] = [sessions, await it.boot()];
    expect(skipped).toEqual([]);
    expect(await runtime.tree(root)).toMatchObject({
      ...{ title: 'Why is the shop closed?', status: 'completed', usage: TOTAL },
      children:
        tool === 'pi' ? [] : [{ title: 'Check the sign.', depth: 1, usage: { requests: 1, uncachedInput: 50 } }],
    });
    expect((await runtime.cost(root)).total.usd).toBeGreaterThan(0);
    const log = await runtime.log(root);
    expect(log[0].time).toMatch(/^2026-01-01T10:00/);
    expect(
      log.filter(({ type }) => type === 'tool/result').map(({ data }) => [data.call, data.content[0].text]),
    ).toEqual([
      ['c1', 'closed = true # geschlossen ü'],
      ['c2', 'no such file'],
    ]);
    const [{ chain, removedBy }] = (await runtime.why(root, 'geschlossen')).matches;
    expect([chain.map(({ kind }) => kind), log[removedBy - 1].type]).toEqual([
      ['call', 'request', 'prompt'],
      'history/compacted',
    ]);
    expect((await runtime.cache(root)).breaks).toContainEqual(expect.objectContaining({ cause: 'compaction' }));

    const { ok, requests } = await runtime.verify();
    expect([ok, new Set(requests.map(({ kind, ok, sha256 }) => `${kind} ${ok} ${sha256}`))]).toEqual([
      true,
      new Set(['unavailable null null']),
    ]);
    expect(await it.cli(['request', root, '1', '--raw'])).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/unavailable/),
    });
    await expect(runtime.replay(root)).rejects.toThrow(/cannot be replayed/);
    await expect(runtime.run('Go.', { resume: root })).rejects.toThrow(/verbatim fork/);
    expect(await runtime.import(join(HOMES, tool))).toEqual({ sessions, changed: [], skipped: [] });

    for (const at of [undefined, log.find(({ type }) => type === 'tool/result').seq]) {
      const { session } = await runtime.fork(root, { at });
      const options = {
        ...it.settings,
        model: 'anthropic/scripted',
        baseUrl: it.model.baseUrl.slice(0, -3),
        keys: { anthropic: 'dummy' },
      };
      expect((await runtime.run('Go on.', { ...options, resume: session })).status).toBe('completed');
      expect(JSON.stringify(it.messages())).toMatch(
        at ? /shop closed.*geschlossen.*Go on/ : /^(?!.*geschlossen).*named closed.*Open it.*It is open.*Go on/,
      );
      expect((await runtime.verify(session)).requests).toMatchObject([{ kind: 'rebuilt', ok: true }]);
    }
  },
);

test('a log that changes in its imported part is refused, and is whole after a new start', async () => {
  const lines = linesOf('claude-code');
  const it = await importing({ 'log.jsonl': lines.join('\n').replace('Looking.', 'Seeing.') });
  const [session] = (await it.take('log.jsonl')).sessions;
  plant(it.cwd, { 'log.jsonl': lines.join('\n') });
  await expect(it.take('log.jsonl')).rejects.toThrow(`verbatim rm ${session}`);
  expect((await it.cli(['rm', session])).code).toBe(0);
  expect((await it.take('log.jsonl')).skipped).toEqual([]);
  expect((await it.runtime.log(session)).filter(({ type }) => type === 'tool/result')).toHaveLength(2);
});

test.each(Object.keys(MAIN))(
  'a log of %s that is cut anywhere imports what is whole, and the rest when it has grown',
  async (tool) => {
    const lines = linesOf(tool);
    const [whole, grown] = [await importing({ 'log.jsonl': lines.join('\n') }), await importing()];
    const [session] = (await whole.take('log.jsonl')).sessions;
    for (let n = 2; n < lines.length; n++) {
      if (tool === 'claude-code' && n === WITHIN_A_REPLY) continue;
      plant(grown.cwd, { 'log.jsonl': [...lines.slice(0, n), lines[n].slice(0, 30)].join('\n') });
      expect((await grown.take('log.jsonl')).skipped).toContainEqual(
        expect.stringContaining(`skipped 1 record cut off or not JSON (line ${n + 1})`),
      );
      expect((await grown.runtime.verify()).ok).toBe(true);
    }
    plant(grown.cwd, { 'log.jsonl': lines.join('\n') });
    expect(await grown.take('log.jsonl')).toEqual({ sessions: [session], changed: [session], skipped: [] });
    expect(essence(await grown.runtime.log(session))).toEqual(essence(await whole.runtime.log(session)));
  },
);

test.each(Object.keys(MAIN))(
  'in a log of %s, CRLF, a BOM, blank lines and unknown records change nothing',
  async (tool) => {
    const lines = linesOf(tool);
    const odd = [...lines.slice(0, 3), '{"type":"novelty"}', '[1]', ...lines.slice(3), '{"type":"novelty"}'];
    const [plain, saved] = [
      await importing({ a: lines.join('\n') }),
      await importing({ a: `\ufeff\r\n${odd.join('\r\n \r\n')}\r\n\r\n` }),
    ];
    const [{ sessions }, { skipped }] = [await plain.take('a'), await saved.take('a')];
    expect(skipped).toEqual([
      expect.stringMatching(/skipped 2 records of the unknown type "novelty"\.$/),
      expect.stringMatching(/1 record cut off or not JSON \(line 10\)/),
    ]);
    expect(await saved.runtime.log(sessions[0])).toEqual(await plain.runtime.log(sessions[0]));
  },
);

test('a compressed log that is cut off imports its whole frames', async () => {
  const it = await importing({ log: readFileSync(join(HOMES, 'dsh', MAIN.dsh)).subarray(0, -20) });
  const { sessions, skipped } = await it.take('log');
  expect(skipped).toEqual([expect.stringMatching(/cut off or damaged/)]);
  expect((await it.runtime.cost(sessions[0])).total).toMatchObject(TOTAL);
});

test("OpenCode's database gives what its exports give, and is left as it is", async () => {
  const [it, other] = [await importing(), await importing()];
  const db = new Kysely({ dialect: sqliteDialect(join(it.cwd, 'opencode.db')) });
  for (const statement of [
    'pragma journal_mode = wal',
    'create table session (id, parent_id, directory, time_created)',
    'create table message (id, session_id, time_created, data)',
    'create table part (id, message_id, data)',
  ])
    await sql.raw(statement).execute(db);
  for (const name of ['sign', 'shop']) {
    const { info, messages } = JSON.parse(readFileSync(join(HOMES, `opencode/${name}.json`), 'utf8'));
    await sql`insert into session values (${name}, ${info.parentID ?? null}, ${info.directory}, ${info.time.created})`.execute(
      db,
    );
    for (const [n, { info, parts }] of messages.entries()) {
      await sql`insert into message values (${name + n}, ${name}, ${info.time.created}, ${JSON.stringify(info)})`.execute(
        db,
      );
      for (const [m, part] of parts.entries())
        await sql`insert into part values (${m}, ${name + n}, ${JSON.stringify(part)})`.execute(db);
    }
  }
  const { sessions } = await it.take('.');
  await db.destroy();
  expect(await it.take('opencode.db')).toEqual({ sessions, changed: [], skipped: [] });
  expect(readdirSync(it.cwd)).toEqual(['opencode.db']);
  await other.runtime.import(join(HOMES, 'opencode'));
  for (const session of sessions) expect(await it.runtime.log(session)).toEqual(await other.runtime.log(session));
  expect(sessions).toHaveLength(2);
});

test('a branch that the user left stays in the log, and out of a fork', async () => {
  const lines = linesOf('pi').slice(0, 8);
  const { parentId } = JSON.parse(lines[2]);
  const again = { type: 'message', id: 'z', parentId, message: { role: 'user', content: 'Is it open?' } };
  const it = await importing({ log: [...lines, JSON.stringify(again)].join('\n') });
  const [session] = (await it.take('log')).sessions;
  await it.runtime.run('Well?', { ...it.settings, resume: (await it.runtime.fork(session)).session });
  expect(JSON.stringify(it.messages())).toMatch(/^(?!.*shop closed).*Is it open.*Well/);
  expect((await it.runtime.why(session, 'shop closed')).matches).toHaveLength(1);
});

test("a session's file brings its subagents, and a key in it is masked", async () => {
  const it = await rig();
  cpSync(join(HOMES, 'claude-code/projects/-srv-shop'), it.cwd, { recursive: true });
  writeFileSync(
    join(it.cwd, 'shop.jsonl'),
    linesOf('claude-code').join('\n').replace('no such file', 'sk-dummy-0123456789'),
  );
  expect((await it.cli(['import', 'shop.jsonl'], { env: { OPENAI_API_KEY: 'sk-dummy-0123456789' } })).stdout).toMatch(
    /^Imported 2 sessions/,
  );
  expect(JSON.stringify(await it.events('tool/result'))).toContain('[masked credential]');
  expect((await it.cli(['import', '.'])).stdout).toBe('There is nothing new. 2 sessions were up to date.\n');
});

test.each([
  ['notes.txt', 'Dear diary', /notes\.txt is not a log of Verbatim, DeepSeek Harness/],
  ['data.jsonl', '{"type":"row"}\n'.repeat(500), /data\.jsonl is not a log/],
  ['package.json', '{\n  "info": 1\n}', /package\.json is not a log/],
  ['empty.jsonl', '', /empty\.jsonl is not a log/],
  ['random', Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 1, 2, 3]), /random is not a log/],
  ['sub/a.json', '{}', /sub holds no log/],
])('%s is refused by name', async (name, content, message) => {
  const it = await rig([], { [name]: content });
  expect(await it.cli(['import', name.split('/')[0]])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(message),
  });
  expect((await it.cli(['sessions', '--json'])).json()).toEqual([]);
});

test('a log that is larger than the heap imports with a progress bar, and goes on after a kill', async (test) => {
  const it = await rig();
  const [file, STEPS] = [join(it.cwd, 'log.jsonl'), 1500];
  const line = (message) => `${JSON.stringify({ type: 'message', message })}\n`;
  writeFileSync(file, `${linesOf('pi')[0]}\n${line({ role: 'user', content: 'Go.' })}`);
  for (let n = 0; n < STEPS; n++) {
    const reply = {
      role: 'assistant',
      stopReason: 'toolUse',
      usage: { input: 1 },
      content: [{ type: 'toolCall', id: 'same', name: 'read' }],
    };
    appendFileSync(
      file,
      line(reply) +
        line({ role: 'toolResult', toolCallId: 'same', content: String(n).repeat(100_000).slice(0, 100_000) }),
    );
  }
  const small = (...args) => startNode(['--max-old-space-size=100', BIN, ...args], it);
  const first = small('import', file);
  await expect.poll(() => statSync(it.store, { throwIfNoEntry: false })?.size).toBeGreaterThan(100e6);
  first.child.kill('SIGKILL');
  await first.done;
  expect((await small('import', file).done).stdout).toMatch(/^Imported 1 session/);
  expect((await it.cli(['cost', '--json'])).json().total).toMatchObject({ requests: STEPS, uncachedInput: STEPS });

  const { code, screen } = onTerminal(test, it, ['import', file]);
  expect(await code).toBe(0);
  expect(screen()).toMatch(/█{15}░{15} 7\d of 151 MB.*There is nothing new/s);
});

test("a damaged log in a folder is named, and another program's token is masked", async () => {
  const [first, ...rest] = linesOf('pi');
  const it = await rig([], {
    'logs/cut.json': readFileSync(join(HOMES, 'opencode/shop.json'), 'utf8').slice(0, 600),
    'logs/headless.jsonl': [first.slice(0, 20), ...rest].join('\n'),
    'logs/whole.jsonl': [first, ...rest].join('\n').replace('Open it', 'dummy-token-123456'),
  });
  const env = { ANTHROPIC_AUTH_TOKEN: 'dummy-token-123456' };
  expect((await it.cli(['import', 'logs', '--json'], { env })).json().skipped).toEqual([
    expect.stringMatching(/cut\.json.*OpenCode.*cut off/),
    expect.stringMatching(/headless\.jsonl.*damaged lines/),
  ]);
  expect(JSON.stringify(await it.events())).toContain('[masked credential]');
});

test('a kind of skipped record keeps its own count after the list of kinds is full', async () => {
  const unknown = Array.from({ length: 25 }, (_, n) => JSON.stringify({ type: `unknown-${n}` }));
  const { take } = await importing({ 'log.jsonl': [...linesOf('pi'), '{"cut', ...unknown, '{"cut'].join('\n') });
  const { skipped } = await take('log.jsonl');
  expect(skipped[0]).toMatch(/skipped 2 records cut off or not JSON \(from line \d+\)/);
  expect(skipped.at(-1)).toContain('skipped 6 records of other kinds');
});
