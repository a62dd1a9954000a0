import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { decompress } from 'fzstd';
import { Kysely, sql } from 'kysely';
import { expect, test } from 'vitest';
import { VerbatimError } from '../src/events/errors.js';
import { chainText } from '../src/events/record.js';
import { sha256 } from '../src/platform/hash.js';
import { sqliteDialect } from '../src/providers/store/sqlite/sqlite-dialect.js';
import { png } from '../tests/support/images.js';
import { calling } from '../tests/support/responses.js';
import { KEYS, MODELS, ROOT, rig } from '../tests/support/rig.js';
import { scratch } from '../tests/support/scratch.js';
import { upstream } from '../tests/support/tap.js';
import { HOUR, runs } from './arbitraries.js';
import { ACCIDENT, damage, damaged, linesIn, mutated, spell, wounded } from './mutations.js';
import { expectSound, withEmptyStore } from './sound-store.js';

const fixture = (path) => readFileSync(join(ROOT, 'fixtures/imports', path));
const DSH = fixture('dsh/sessions/--srv-shop--/shop/session.jsonl.zstd');
const OPENCODE = JSON.parse(fixture('opencode/shop.json'));

const writing = (sample) => (file, damage) => writeFileSync(file, damaged(sample, damage));

/** SQLite lets any column hold a value of any type. */
async function writeDatabase(file, { edits, wounds }) {
  const tables = {
    'session (id, parent_id, directory, time_created)': [['shop', null, '/srv/shop', 1]],
    'message (id, session_id, time_created, data)': OPENCODE.messages.map(({ info }, n) => [`m${n}`, 'shop', n, info]),
    'part (id, message_id, data)': OPENCODE.messages.flatMap(({ parts }, n) => parts.map((it, m) => [m, `m${n}`, it])),
  };
  rmSync(file, { force: true });
  const db = new Kysely({ dialect: sqliteDialect(file) });
  await sql`pragma synchronous = off`.execute(db);
  for (const [n, [table, rows]] of Object.entries(tables).entries()) {
    await sql.raw(`create table ${table}`).execute(db);
    const own = edits.filter((_, m) => (edits[m].at ?? edits[m].line) % 3 === n);
    for (const row of mutated(rows, own)) {
      const cells = rows[0]
        .map((_, m) => row?.[m] ?? null)
        .map((it) => (it && typeof it === 'object' ? spell(it) : it));
      await sql`insert into ${sql.raw(table)} values (${sql.join(cells)})`.execute(db);
    }
  }
  await db.destroy();
  writeFileSync(file, wounded(readFileSync(file), wounds));
}

const WRITERS = {
  'Claude Code': writing(linesIn(fixture('claude-code/projects/-srv-shop/shop.jsonl'))),
  Codex: writing(linesIn(fixture('codex/sessions/2026/01/01/rollout-shop.jsonl'))),
  Pi: writing(linesIn(fixture('pi/agent/sessions/--srv-shop--/shop.jsonl'))),
  'Gemini CLI': writing(linesIn(fixture('gemini-cli/tmp/shop/chats/session-2026-12-30T09-15-29de56b0.jsonl'))),
  'DeepSeek Harness': (file, damage) =>
    damage.wounds.length > 0
      ? writeFileSync(file, wounded(DSH, damage.wounds))
      : writing(linesIn(decompress(DSH)))(file, damage),
  "OpenCode's export": writing([OPENCODE]),
  "OpenCode's database": writeDatabase,
};

/** Gives the sessions, which are none if the file was refused for a cause of its own. */
async function take(archive, file) {
  try {
    const { sessions, skipped } = await archive.import(file);
    expect(skipped.join()).not.toMatch(ACCIDENT);
    return sessions;
  } catch (error) {
    if (!(error instanceof VerbatimError) || error.code !== 'bad_export') throw error;
    // A forged event is refused in the words of the invariant that it breaks.
    expect(error.message.replace('is not allowed:', '')).not.toMatch(ACCIDENT);
    return [];
  }
}

test.each(Object.keys(WRITERS))(
  'a damaged log of %s is refused, or gives a sound session of which a fork can make a request',
  async (tool) => {
    // A damaged history may be in an order that the scripted model would refuse.
    const [it, server] = [await rig(), await upstream((response) => response.writeHead(400).end('Received.'))];
    const settings = { cwd: it.cwd, baseUrl: server.url, preset: 'minimal' };
    const [runtime, file] = [await it.boot({ keys: KEYS }), join(it.cwd, 'log')];
    await fc.assert(
      fc.asyncProperty(damage, fc.constantFrom(...MODELS), async (damage, model) => {
        for (const { id } of await runtime.sessions()) await runtime.rm(id);
        await WRITERS[tool](file, damage);
        const sessions = await take(runtime, file);
        await expectSound(runtime, sessions);
        for (const session of sessions) {
          expect((await runtime.import(file)).changed).toEqual([]);
          const { session: resume } = await runtime.fork(session);
          const { error } = await runtime.run('Go on.', { ...settings, model, resume });
          server.received.length = 0;
          expect(error.message).toMatch(/Received/);
        }
      }),
      runs(12),
    );
  },
  HOUR,
);

/** Gives the events the hashes that their changed content has, as a forger would. */
function rechained(lines) {
  const hashes = new Map();
  for (const line of lines.filter((it) => it?.hash && typeof it.seq === 'number')) {
    const origin = line.data?.origin;
    const before = hashes.get(spell(origin ? [origin.session, origin.seq] : [line.session, line.seq - 1])) ?? '';
    if (origin?.hash) origin.hash = before;
    line.hash = sha256(chainText(before, { ...line, data: spell(line.data ?? null) }));
    hashes.set(spell([line.session, line.seq]), line.hash);
  }
  return lines;
}

test('a damaged or forged export is refused and adds nothing, or gives sound sessions', { timeout: HOUR }, async () => {
  const it = await rig([calling('bash', { command: 'echo' })]);
  const runtime = await it.boot({
    ambient: {
      now: () => 0,
      id: (
        (ids) => () =>
          `s${ids++}`
      )(0),
    },
  });
  const own = await runtime.run('Look.', { ...it.settings, preset: 'minimal', attach: [png(2, 2)] });
  const { sessions } = await runtime.import(join(ROOT, 'fixtures/imports/pi'));
  const forks = [await runtime.fork(own.session), await runtime.fork(sessions[0])];
  const samples = await Promise.all(forks.map(async ({ session }) => linesIn(await runtime.export(session))));
  const file = join(scratch(), 'export.jsonl');
  await fc.assert(
    fc.asyncProperty(fc.nat(1), damage, fc.nat(4), (n, { edits, wounds }, forged) =>
      withEmptyStore(async (archive) => {
        const lines = mutated(samples[n], edits);
        writeFileSync(file, damaged(forged ? rechained(lines) : lines, { edits: [], wounds }));
        const sessions = await take(archive, file);
        expect(await archive.sessions()).toHaveLength(new Set(sessions).size);
        await expectSound(archive, sessions);
      }),
    ),
    runs(40),
  );
});
