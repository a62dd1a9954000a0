import { appendFileSync, cpSync, readFileSync, renameSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Kysely, sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { describeFile } from '../../src/foreign/importers/reading/log-files.js';
import { definePlugin, seams } from '../../src/index.js';
import { sqliteDialect } from '../../src/providers/store/sqlite/sqlite-dialect.js';
import { createArchive } from '../../src/runtime/archive.js';
import { generateHomes, totalsOf } from '../support/homes/generate.js';
import { ROOT, rig } from '../support/rig.js';
import { plant, scratch } from '../support/scratch.js';
import { openStore, placesFor, STORES } from '../support/stores.js';

const FIXTURES = join(ROOT, 'fixtures/imports');
const PI_LOG = readFileSync(join(FIXTURES, 'pi/agent/sessions/--srv-shop--/shop.jsonl'), 'utf8');
const SMALL = { megabytes: 1, maxTurns: 3 };

/** Imports with no path, and adds the size of the files that were opened. */
async function importNew(archive) {
  let opened = 0;
  const imported = await archive.import(undefined, { onProgress: ({ total }) => (opened = total) });
  return { ...imported, opened };
}

async function expectTrueTotals(archive, homes) {
  const { usd, ...tokens } = totalsOf(homes.billed);
  expect((await archive.cost()).total).toMatchObject({ ...tokens, usd: expect.closeTo(usd, 4) });
}

test.each([
  ['claude-code', '.claude', 'CLAUDE_CONFIG_DIR', '.'],
  ['codex', '.codex', 'CODEX_HOME', '.'],
  ['dsh', '.dsh', 'DSH_HOME', '.'],
  ['pi', '.pi', 'PI_CODING_AGENT_DIR', 'agent'],
  ['pi', '.pi', 'PI_CODING_AGENT_SESSION_DIR', 'agent/sessions'],
])('the logs of %s are found in %s, or where %s says', async (program, usual, variable, below) => {
  const it = await rig();
  const moved = await it.boot({ env: { [variable]: join(FIXTURES, program, below) } });
  const { sessions } = await moved.import();
  expect(sessions).toEqual((await moved.import(join(FIXTURES, program))).sessions);

  const other = await rig();
  cpSync(join(FIXTURES, program), join(other.home, usual), { recursive: true });
  expect(await (await other.boot()).import()).toEqual({
    sessions,
    changed: expect.arrayContaining(sessions),
    skipped: [],
  });
});

test("Gemini CLI's logs are found in .gemini, below the folder that GEMINI_CLI_HOME names", async () => {
  const moved = scratch();
  cpSync(join(FIXTURES, 'gemini-cli'), join(moved, '.gemini'), { recursive: true });
  const runtime = await (await rig()).boot({ env: { GEMINI_CLI_HOME: moved } });
  expect((await runtime.import()).sessions).toEqual((await runtime.import(moved)).sessions);
});

test("OpenCode's file is found by its variables", async () => {
  const data = scratch({ 'opencode/other.db': readFileSync(join(FIXTURES, 'opencode/shop.json')) });
  const runtime = await (await rig()).boot({ env: { XDG_DATA_HOME: data, OPENCODE_DB: 'other.db' } });
  expect((await runtime.import()).changed).toHaveLength(1);
});

test('a database that has grown only in its write-ahead log counts as changed', async () => {
  const path = join(scratch(), 'opencode.db');
  const db = new Kysely({ dialect: sqliteDialect(path) });
  onTestFinished(() => db.destroy());
  await sql`pragma journal_mode = wal`.execute(db);
  await sql`create table part (text)`.execute(db);

  const before = describeFile(path);
  await sql`insert into part values ('more')`.execute(db);
  expect(describeFile(path)).toMatchObject({ bytes: before.bytes, stamp: expect.not.stringContaining(before.stamp) });
});

test.for(STORES)('in %s, only files that have grown are opened again, and the totals stay true', async (kind, test) => {
  const home = scratch();
  const store = await openStore(await (await placesFor(kind, test))(home));
  onTestFinished(() => store.close());
  const archive = createArchive(() => store, { env: { HOME: home } });
  const homes = generateHomes(home, SMALL);

  const first = await importNew(archive);
  expect([first.changed.length, first.opened, first.skipped]).toEqual([homes.files.size, homes.bytes, []]);
  expect(await importNew(archive)).toEqual({ sessions: first.sessions, changed: [], skipped: [], opened: 0 });

  const sizeBefore = new Map([...homes.files].map((path) => [path, statSync(path).size]));
  homes.grow();
  const grown = [...homes.files].filter((path) => statSync(path).size !== sizeBefore.get(path));
  const { changed, opened } = await importNew(archive);
  expect([changed.length, opened]).toEqual([grown.length, grown.reduce((sum, path) => sum + statSync(path).size, 0)]);

  // The import has left nothing for a question to fold.
  store.read = () => Promise.reject(new Error('A log was read.'));
  await expectTrueTotals(archive, homes);
});

test('the newest logs go first, and an import that was stopped goes on', async () => {
  const it = await rig();
  const homes = generateHomes(it.home, { ...SMALL, megabytes: 3 });
  const runtime = await it.boot();

  const stop = new AbortController();
  const onProgress = ({ bytes, total }) => bytes > total / 4 && stop.abort(new Error('Enough.'));
  await expect(runtime.import(undefined, { signal: stop.signal, onProgress })).rejects.toThrow('Enough.');
  // Half of the logs are of the last week.
  const times = (await runtime.sessions()).map(({ updatedAt }) => Date.parse(updatedAt));
  expect(times.length).toBeGreaterThan(0);
  expect(Math.min(...times)).toBeGreaterThanOrEqual(homes.lastWeekStart.getTime());

  expect((await importNew(runtime)).opened).toBeLessThan(homes.bytes);
  await expectTrueTotals(runtime, homes);
  expect((await runtime.verify()).ok).toBe(true);
});

test('the command says when there are no logs, and stops cleanly at Ctrl-C', async () => {
  const it = await rig();
  expect(await it.cli(['import'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/no log of .*Codex.* Name/),
  });

  generateHomes(it.home, { megabytes: 20 });
  const runtime = await it.boot();
  const { child, done } = it.start(['import']);
  await expect.poll(() => runtime.sessions(), { interval: 5 }).not.toEqual([]);
  child.kill('SIGINT');
  expect(await done).toMatchObject({ code: 130, stderr: 'The import was stopped. Run it again to go on from here.\n' });
});

test('a log that shrinks, is replaced or moves loses nothing of its session', async () => {
  const it = await rig();
  const path = join(it.home, '.pi/agent/sessions/log.jsonl');
  plant(it.home, { '.pi/agent/sessions/log.jsonl': PI_LOG });
  const runtime = await it.boot();
  const [session] = (await runtime.import()).sessions;
  const events = await runtime.log(session);

  // The size and the time stay as they were.
  const { atime, mtime } = statSync(path);
  writeFileSync(path, PI_LOG.replace('Open it', 'Shut it'));
  utimesSync(path, atime, mtime);
  const refusal = { skipped: [expect.stringMatching(`has changed in the part .* verbatim rm ${session}`)] };
  expect(await runtime.import()).toMatchObject(refusal);
  expect(await runtime.import()).toMatchObject(refusal);

  writeFileSync(path, PI_LOG.split('\n').slice(0, 4).join('\n'));
  expect((await runtime.import()).skipped).toEqual([expect.stringContaining('has become shorter')]);
  expect((await runtime.import()).skipped).toEqual([]);

  writeFileSync(path, PI_LOG);
  renameSync(path, path.replace('log.jsonl', 'moved.jsonl'));
  writeFileSync(path, PI_LOG.replace(/"id":"[^"]*"/, '"id":"another"'));
  const { sessions, changed } = await runtime.import();
  expect([sessions.length, changed.length, changed.includes(session)]).toEqual([2, 1, false]);
  expect(await runtime.log(session)).toEqual(events);
});

test('a removed session stays removed, with its later subagents, until its path is named', async () => {
  const it = await rig();
  const project = join(it.home, '.claude/projects/-srv-shop');
  cpSync(join(FIXTURES, 'claude-code'), join(it.home, '.claude'), { recursive: true });
  const runtime = await it.boot();
  const [session] = (await runtime.import()).sessions;
  await runtime.rm(session, { purge: true });
  expect(readFileSync(it.store, 'latin1')).not.toContain('shop');

  const nothing = { sessions: [], changed: [], skipped: [] };
  expect(await runtime.import()).toEqual(nothing);
  appendFileSync(join(project, 'shop.jsonl'), '\n');
  const subagent = readFileSync(join(project, 'shop/subagents/agent-sign.jsonl'), 'utf8');
  plant(project, { 'shop/subagents/agent-late.jsonl': subagent.replace(/"agentId":"\w+"/g, '"agentId":"late"') });
  expect(await runtime.import()).toEqual(nothing);
  expect(await it.cli(['import'])).toMatchObject({ code: 0, stdout: 'There is nothing new.\n' });

  expect((await runtime.import(project)).changed).toHaveLength(3);
  expect(await importNew(runtime)).toMatchObject({ sessions: { length: 3 }, opened: 0 });
});

test("a plugin's importer can name its homes, and one that does not has its files read each time", async () => {
  const it = await rig([], { 'chats/a.jsonl': '{"chat":"a"}\n' });
  let reads = 0;
  async function* items() {
    reads++;
    yield { type: 'prompt', time: 1, text: 'Hello.' };
  }
  const bootWith = (more) => {
    const importer = {
      name: 'chats',
      title: 'Chats',
      findSessions: async () => [{ id: 'a', cwd: '/', time: 1, items }],
    };
    const plugin = definePlugin({
      id: 'chats',
      setup: ({ add }) => void add(seams.importers, { ...importer, ...more }),
    });
    return it.boot({ env: { CHATS: join(it.cwd, 'chats') }, plugins: [plugin] });
  };

  // Without the plugin, the file is noted as no log.
  plant(it.cwd, { 'chats/pi.jsonl': PI_LOG });
  await (await it.boot()).import(it.cwd);

  const homeless = await bootWith({});
  await homeless.import(it.cwd);
  await homeless.import(it.cwd);
  expect(reads).toBe(2);

  const housed = await bootWith({ homes: (env) => [env.CHATS, '/no/such/folder'] });
  expect((await housed.import()).sessions).toHaveLength(2);
  await housed.import();
  expect(reads).toBe(3);

  await expect((await bootWith({ homes: () => 'chats' })).import()).rejects.toThrow(/"chats".*malformed homes/);
});

test('the table of costs lists the newest 100 sessions with their titles, and sums all', async () => {
  const it = await rig();
  for (let n = 1; n <= 103; n++) {
    const common = { sessionId: `s${n}`, cwd: '/srv/shop', timestamp: new Date(n * 86_400_000).toISOString() };
    const reply = { id: `m${n}`, model: 'x', usage: { input_tokens: n }, content: [{ type: 'text', text: 'Done.' }] };
    const records = [
      { ...common, type: 'user', uuid: 'a', message: { content: `Task ${n}.` } },
      { ...common, type: 'assistant', uuid: 'b', message: reply },
    ];
    plant(it.home, { [`.claude/projects/shop/s${n}.jsonl`]: records.map((each) => JSON.stringify(each)).join('\n') });
  }
  await it.cli(['import']);

  const { stdout } = await it.cli(['cost']);
  expect(stdout.match(/(?<=shop +Task )\d+/g)).toEqual(Array.from({ length: 100 }, (_, index) => String(index + 4)));
  expect(stdout).toContain('These are the newest 100 of 103 sessions.');
  expect(stdout).toContain('for 103 requests');
  const { sessions } = (await it.cli(['cost', '--json'])).json();
  expect(sessions.filter(({ title }) => title.startsWith('Task'))).toHaveLength(103);
});
