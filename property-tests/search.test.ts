import fc from 'fast-check';
import { expect, test } from 'vitest';
import { searchSessions } from '../src/archive/search/search-sessions.js';
import { explainText } from '../src/archive/why/why.js';
import { listSessions } from '../src/core/log/catalog.js';
import { LogWriter } from '../src/core/log/log-writer.js';
import { SYSTEM_AMBIENT } from '../src/core/log/system-ambient.js';
import { searchableTexts } from '../src/events/vocabulary.js';
import { ForeignLogWriter } from '../src/foreign/log-writer.js';
import { Secrets } from '../src/platform/secrets.js';
import { createArchive } from '../src/runtime/archive.js';
import { scratch } from '../tests/support/scratch.js';
import { openStore, placesFor, STORES } from '../tests/support/stores.js';
import { HOUR, runs } from './arbitraries.js';

/** Each of these reads differently in an event's text than in its JSON, or means something to SQL. */
const PIECES = [
  ...['foo', 'Bar', 'ask', 'ſ', '\u212a', '\u037e', ';', 'É', 'é', 'e\u0301', '漢', '\uf900', '\u8c48', '😀', '\ud83d'],
  ...['\x1b[31m', '\0', ' ', '\n', '\u00a0', '"', '\\', '/', '%', '_', '-', '.', '12'],
];
const text = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 5 });
const plainText = fc.string({ unit: fc.constantFrom('foo', 'Bar', 'aſ\u212a', '12'), minLength: 1, maxLength: 3 });
const anyText = fc.oneof(text, plainText);

const escapeAll = (value) => value.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
const callArguments = fc.oneof(
  text,
  anyText.map((value) => JSON.stringify({ path: value })),
  anyText.map((value) => `{"path":"${escapeAll(value)}"}`),
  fc.constantFrom('{"n":1e3}', '{"n":1e999}', '{"n":[1, 2.50]}', '{"path":"foo\\/Bar"}'),
);

const entry = fc.oneof(
  fc.record({ parts: fc.array(anyText, { minLength: 1, maxLength: 3 }) }),
  fc.record({ context: anyText }),
  fc.record({ said: anyText, callArguments, result: anyText }),
  // These fill more than a page of a search with records that may match and do not.
  fc.record({ fillers: fc.integer({ min: 14, max: 18 }) }),
);

const HEADER = {
  route: { provider: 'foo', model: 'Bar', baseUrl: 'imported:other' },
  codec: { id: 'imported', version: 1 },
  options: {},
  system: [{ name: 'part 1', source: 'plugin:other', text: 'foobar' }],
  tools: [],
};

function write(log, writer, { parts, context, said, callArguments, result, fillers = 0 }) {
  if (parts) {
    const content = parts.map((part) => ({ type: 'text', text: part }));
    log.append({ type: 'inbox/added', source: 'user', data: { kind: 'followup', content } });
  }
  if (context !== undefined) writer.addContext(context);
  if (said !== undefined) {
    writer.addRecalledReply([
      { type: 'text', text: said },
      { type: 'call', id: `call${log.state.seq}`, name: 'read', arguments: callArguments },
    ]);
    writer.addResult([...log.state.turn.calls.keys()][0], result, false);
  }
  for (let n = 0; n < fillers; n++) writer.addPrompt('\x1b[0m');
}

const session = fc.record({ entries: fc.array(entry, { maxLength: 5 }), forkAt: fc.option(fc.nat(), { freq: 2 }) });
/** A query is a piece of what some event shows, so that most find something. */
const pick = fc.record({
  event: fc.nat(),
  start: fc.nat(),
  length: fc.integer({ min: 1, max: 9 }),
  isUpper: fc.boolean(),
});

function toQuery(texts, { event, start, length, isUpper }) {
  const shown = (texts[event % texts.length] ?? '').replaceAll('\x1b[31m', '').normalize();
  const piece = shown.slice(start % shown.length).slice(0, length);
  return isUpper ? piece.toUpperCase() : piece;
}

/** Each session is new, or a fork of the one before. Gives the ids. */
async function writeSessions(store, sessions, prefix) {
  const services = { store, secrets: new Secrets(), ambient: SYSTEM_AMBIENT };
  const foreign = { tool: 'other', id: prefix, cwd: '/' };
  const ids = [];
  let forkPoints = [];
  for (const { entries, forkAt } of sessions) {
    const origin = forkAt === null ? undefined : ids.at(-1);
    const from = origin && { session: origin, seq: forkPoints[forkAt % forkPoints.length] };
    ids.push(`${prefix}x${ids.length}`);
    const log = await LogWriter.create(services, ids.at(-1), { parent: null, depth: 0, foreign }, from);
    const writer = new ForeignLogWriter(log, 'other');
    writer.setHeader(HEADER);
    // The first of these, for a fork, is one that it has inherited.
    forkPoints = [from?.seq ?? 1];
    for (const each of entries) {
      write(log, writer, each);
      forkPoints.push(log.state.seq);
    }
    await log.close();
  }
  return ids;
}

test.for(STORES)('in %s, a search and why find what folding every log finds', { timeout: HOUR }, async (kind, test) => {
  const store = await openStore(await (await placesFor(kind, test))(scratch()));
  test.onTestFinished(() => store.close());
  const archive = createArchive(() => store);
  const plainStore = { head: store.head.bind(store), read: store.read.bind(store), blob: store.blob.bind(store) };
  let cases = 0;
  let matches = 0;

  async function compare(sessions, picks, removesFirst) {
    const ids = await writeSessions(store, sessions, `s${cases++}`);
    const events = (await Promise.all(ids.map((id) => archive.log(id)))).flat();
    const shown = events.flatMap(searchableTexts).map(({ text }) => text);
    const texts = shown.filter((each) => each !== '\x1b[0m');
    if (removesFirst) await archive.rm(ids[0]);

    const listed = (await listSessions(store)).filter(({ id }) => ids.includes(id));
    const listings = (await store.list()).filter(({ id }) => ids.includes(id));
    const why = (source, query) => {
      const { readMatching } = source;
      const narrowed = { ...plainStore, readMatching: readMatching?.bind(store), list: async () => listings };
      return explainText({ store: narrowed, logs: plainStore }, undefined, query, { ignoreCase: cases % 2 === 0 });
    };
    const queries = [...picks.map((each) => toQuery(texts, each)), '1000', 'null', 'foobar', 'ask'];
    for (const query of queries.filter((each) => each.trim())) {
      const expected = await searchSessions(plainStore, listed, query);
      expect(await searchSessions(store, listed, query), JSON.stringify(query)).toEqual(expected);
      matches += expected.length;
      expect(await why(store, query), JSON.stringify(query)).toEqual(await why(plainStore, query));
    }
  }

  const sessions = fc.array(session, { minLength: 1, maxLength: 3 });
  const picks = fc.array(pick, { minLength: 10, maxLength: 10 });
  await fc.assert(fc.asyncProperty(sessions, picks, fc.boolean(), compare), runs(kind === 'SQLite' ? 50 : 12));
  expect(matches).toBeGreaterThan(cases);
});
