import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { sha256 } from '../../src/platform/hash.js';
import { editingRig } from '../support/editing.js';
import { snapshot } from '../support/folders.js';
import { query as queryPostgres } from '../support/postgres.js';
import { bash, call } from '../support/recorded-files.js';
import { rig } from '../support/rig.js';
import { plant, scratch } from '../support/scratch.js';
import { query } from '../support/sql.js';
import { isUrl, placesFor, STORES } from '../support/stores.js';

/** No command prints this, so the model never sees it. */
const UNSEEN = 'never-shown-to-the-model';
/** Large enough for its changes to be kept as deltas. */
const BIG = `${UNSEEN}\n`.repeat(200);

/** The text of an export, with its blobs decoded. */
const decoded = (text) => text.replace(/"base64":"(.*?)"/g, (_, base64) => blobText(base64));

function blobText(base64) {
  const bytes = Buffer.from(base64, 'base64');
  const isGzipped = bytes.subarray(0, 2).toString('hex') === '1f8b';
  return String(isGzipped ? gunzipSync(bytes) : bytes);
}

function saved(text) {
  const file = join(scratch(), 'export.jsonl');
  writeFileSync(file, text);
  return file;
}

describe.each(STORES)('in %s', (kind) => {
  /** A workspace, and a way to make machines that work in it. Each machine has a store of its own. */
  async function machines(test) {
    const moves = [];
    const it = await rig(() => moves.shift() ?? { text: 'Done.' }, { 'big.txt': BIG });
    const newPlace = await placesFor(kind, test);

    async function machine() {
      const home = scratch();
      const place = await newPlace(home);
      const runtime = await it.boot({ env: { VERBATIM_HOME: home, ...(isUrl(place) && { VERBATIM_STORE: place }) } });
      const sql = (text) =>
        isUrl(place) ? queryPostgres(place, text.replace(' blobs', ' verbatim.blobs')) : query(place, text);
      async function turn(resume, ...next) {
        moves.push(...next.map((move) => (typeof move === 'string' ? bash(move) : move)));
        const { session, status } = await runtime.run('Go on.', { ...it.settings, resume });
        expect(status).toBe('completed');
        return session;
      }
      return { ...runtime, turn, sql };
    }
    return { cwd: it.cwd, machine, big: () => readFileSync(join(it.cwd, 'big.txt'), 'utf8') };
  }

  test('an export holds files only on request, and a fuller one adds them to a fork that has gone on', async (test) => {
    const { cwd, machine, big } = await machines(test);
    const [here, there] = [await machine(), await machine()];
    const origin = await here.turn(undefined, 'echo one >> big.txt');
    const { session: fork } = await here.fork(origin);
    await here.turn(fork, call('delegate', { task: 'Add a line.' }), 'echo two >> big.txt');
    const [plain, full] = [await here.export(fork), await here.export(fork, { files: true })];
    expect(decoded(plain)).not.toContain(UNSEEN);
    expect(decoded(full).split(BIG)).toHaveLength(2);

    const { sessions } = await there.import(saved(plain));
    expect(await there.verify(fork)).toMatchObject({ ok: true, withoutFiles: [fork] });
    const lack = { code: 'unavailable', message: expect.stringContaining('export it again with --files') };
    await expect(there.changes(fork)).rejects.toMatchObject(lack);
    await expect(there.undo(fork, { cwd })).rejects.toMatchObject(lack);
    await expect(there.fork(fork, { cwd, worktree: join(scratch(), 'new') })).rejects.toMatchObject(lack);

    const blamed = () => there.blame(join(cwd, 'big.txt'));
    expect((await blamed()).warnings).toContainEqual(expect.stringContaining('big.txt is missing from the store'));

    // What is recorded from here on can be exported, though the earlier content cannot.
    await there.turn(fork, 'echo new > later.txt');
    const third = await machine();
    await third.import(saved(await there.export(fork, { files: true })));
    expect(await third.verify(fork)).toMatchObject({ ok: true, withoutFiles: [fork] });
    expect((await third.undo(fork, { cwd, dryRun: true })).restored).toEqual(['later.txt']);

    const listed = await there.sessions();
    expect(await there.import(saved(full))).toMatchObject({ sessions, changed: [fork] });
    expect(await there.import(saved(full))).toMatchObject({ changed: [] });
    expect(await there.sessions()).toEqual(listed);
    expect(await there.verify()).toSatisfy(({ ok, withoutFiles }) => ok && !withoutFiles);

    const { lines, warnings } = await blamed();
    expect([lines.slice(-3).map(({ session }) => session), warnings]).toEqual([[null, origin, sessions[1]], []]);

    const worktree = join(scratch(), 'new');
    await there.fork(fork, { cwd, worktree });
    expect(snapshot(worktree)).toEqual(snapshot(cwd));
    await there.undo(fork, { cwd, to: 1 });
    expect(big()).toBe(BIG);
  });

  test("a removal frees a session's files, and leaves those that forks and other sessions build on", async (test) => {
    const { cwd, machine, big } = await machines(test);
    const here = await machine();
    const origin = await here.turn(undefined, 'echo one >> big.txt');
    const { session: fork } = await here.fork(origin);
    await here.turn(origin, 'echo only-the-origin > own.txt', 'rm own.txt');
    await here.turn(fork, 'echo two >> big.txt');

    await here.rm(origin);
    expect(await here.sql(`select 1 from blobs where sha256 = '${sha256('only-the-origin\n')}'`)).toEqual([]);
    await here.undo(fork, { to: 1 });
    expect(big()).toBe(BIG);

    // This session starts from the same content, so both have the same first blob.
    const other = await here.turn(undefined, 'echo other >> big.txt');
    await here.rm(origin, { purge: true });
    expect((await here.verify()).ok).toBe(true);
    await here.undo(other);
    expect(snapshot(cwd)).toEqual({ 'big.txt': `644 ${BIG}` });

    await here.rm(other);
    expect(await here.sql('select sha256 from blobs')).toEqual([]);
  });

  test('verify names a file whose content is missing or altered, also after an import', async (test) => {
    const { machine } = await machines(test);
    const [here, there] = [await machine(), await machine()];
    const session = await here.turn(undefined, 'echo one >> big.txt');
    await there.import(saved(await here.export(session)));
    await there.import(saved(await here.export(session, { files: true })));
    const events = await here.log(session);
    const baseline = events.find(({ type }) => type === 'files/baseline');
    const { seq, data } = events.find(({ type }) => type === 'files/changed');
    const [, delta] = data.changes[0].after.blobs;
    const problemsIn = async ({ verify }) => (await verify(session)).problems.map(({ message }) => message);

    await here.sql(`update blobs set bytes = substr(bytes, 2) where sha256 = '${delta}'`);
    expect(await problemsIn(here)).toEqual([
      expect.stringMatching(`"big.txt" after event ${seq} .*${delta} is changed`),
    ]);
    await expect(here.export(session, { files: true })).rejects.toMatchObject({ code: 'damaged_log' });

    await there.sql(`delete from blobs where sha256 in ('${delta}', '${baseline.data.listing}')`);
    expect(await problemsIn(there)).toEqual([
      expect.stringContaining(`The list of files in event ${baseline.seq} is missing.`),
      expect.stringContaining(`The content of "big.txt" after event ${seq} is missing.`),
    ]);
  });
});

test('a session imported without its files never builds on content that only another session holds', async () => {
  const it = await editingRig();
  plant(it.home, { 'big.txt': BIG });
  await it.turn(`cp ${it.home}/big.txt .`);
  const file = saved(await it.runtime.export(it.id));
  await it.runtime.rm(it.id);
  await it.runtime.import(file);
  it.moves.push('cp big.txt twin.txt', 'rm twin.txt');
  const other = await it.runtime.run('Go.', it.settings);

  await it.turn('echo one >> big.txt');
  await it.runtime.rm(other.session, { purge: true });
  expect((await it.runtime.verify()).problems).toEqual([]);
  await it.runtime.undo(it.id, { cwd: it.cwd });
  expect(it.read('big.txt')).toBe(BIG);
});

test('nothing but export --files and changes gives out content that the model never saw', async () => {
  const it = await editingRig({ 'big.txt': BIG });
  await it.turn('rm big.txt');
  const output = async (...args) => decoded((await it.cli(args)).stdout);

  expect(await output('export', 'last', '--files')).toContain(UNSEEN);
  for (const args of [['export'], ['export', '--format', 'markdown'], ['log', '--json']])
    expect(await output(...args, 'last')).toSatisfy((text) => text.includes('big.txt') && !text.includes(UNSEEN));
  expect(await it.runtime.sessions({ search: UNSEEN })).toEqual([]);
  expect(await it.runtime.why(it.id, UNSEEN)).toEqual({ matches: [] });
  await expect(it.runtime.export(it.id, { format: 'markdown', files: true })).rejects.toMatchObject({ code: 'usage' });
});

test("after a purge, Verbatim's home has no trace of a changed file, also if the session was killed", async () => {
  const it = await editingRig({ 'big.txt': BIG, 'untouched.txt': BIG });
  await it.turn('echo one >> big.txt');
  await it.killedTurn('echo two >> big.txt');
  const hasTrace = (bytes) => bytes.includes(UNSEEN) || bytes.includes(gzipSync(BIG));
  // Closing a file of the store in this process would drop the runtime's locks on it.
  const holding = () =>
    readdirSync(it.home, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && !entry.name.endsWith('shm'))
      .map((entry) => join(entry.parentPath, entry.name))
      .filter((path) => hasTrace(execFileSync('cat', [path], { maxBuffer: 2 ** 26 })));
  expect(holding().join()).toMatch(/sessions\.db/);
  expect(holding().join()).toMatch(/file-copies/);

  await it.runtime.rm(it.id, { purge: true });
  expect(holding()).toEqual([]);
  expect(existsSync(join(it.cwd, 'big.txt'))).toBe(true);
});

test("an isolated child's files go with its parent's export and removal, and the parent does not need the child", async () => {
  const it = await editingRig({ 'big.txt': BIG });
  await it.turn(call('delegate', { task: 'Add a line.', isolated: true }), 'echo one >> big.txt');
  const changes = await it.runtime.changes(it.id, { diff: true });
  const [plain, full] = [await it.runtime.export(it.id), await it.runtime.export(it.id, { files: true })];
  expect(decoded(plain)).not.toContain(UNSEEN);

  await it.runtime.rm(it.id, { purge: true });
  expect(await query(it.store, 'select sha256 from blobs')).toEqual([]);
  const [, child] = (await it.runtime.import(saved(full))).sessions;
  expect(await it.runtime.changes(it.id, { diff: true })).toEqual(changes);
  expect((await it.runtime.changes(child)).files).toMatchObject([{ path: 'big.txt', added: 1 }]);

  await it.runtime.rm(child, { purge: true });
  await it.runtime.undo(it.id, { cwd: it.cwd });
  expect(it.read('big.txt')).toBe(BIG);
});
