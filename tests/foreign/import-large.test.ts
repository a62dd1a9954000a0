import { appendFileSync, cpSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { foldFigures } from '../../src/archive/figures/fold-figures.js';
import { toFigureEntry } from '../../src/archive/figures/writer.js';
import { foldLog } from '../../src/core/log/read-log.js';
import { VerbatimError } from '../../src/events/errors.js';
import { CostReader } from '../../src/projections/questions/cost.js';
import { openSqlite } from '../../src/providers/store/sqlite/open.js';
import { createArchive } from '../../src/runtime/archive.js';
import { generateHomes } from '../support/homes/generate.js';
import { scratch } from '../support/scratch.js';

const KEY = 'sk-ant-dummy-0123456789';
const MIB = 2 ** 20;

async function openArchive(home) {
  const store = await openSqlite(join(scratch(), 'sessions.db'));
  onTestFinished(() => store.close());
  const defaults = { models: { 'openai/gpt-5.2': { price: { input: 7, output: 9 } } } };
  return { store, archive: createArchive(() => store, { env: { HOME: home, ANTHROPIC_API_KEY: KEY }, defaults }) };
}

const record = (uuid, type, message, parentUuid?) =>
  `${JSON.stringify({ type, uuid, parentUuid, sessionId: 'long', cwd: '/', timestamp: '2026-01-01T00:00:00Z', message })}\n`;

/** Makes the same homes twice. Blank lines make the second large enough for a thread, and are quick to read. */
function smallAndLargeHomes() {
  const small = scratch();
  const large = scratch();
  const { files } = generateHomes(small, { megabytes: 2, maxTurns: 2 });
  for (const file of files) {
    const prompt = file.includes('.claude')
      ? { type: 'user', uuid: 'last', message: { content: KEY } }
      : { type: 'response_item', payload: { type: 'message', role: 'user', content: [{ text: KEY }] } };
    appendFileSync(file, `{"cut off\n${JSON.stringify(prompt)}\n`);
  }

  cpSync(small, large, { recursive: true });
  // The logs that stay small share a bundle with others.
  const padded = [...files].slice(0, -3);
  const blankLine = `${' '.repeat(Math.ceil((64 * MIB) / padded.length))}\n`;
  expect(blankLine.length).toBeLessThan(7 * MIB);
  for (const file of padded) appendFileSync(file.replace(small, large), blankLine);
  return { small, large };
}

function countThreads() {
  const started = { count: 0 };
  const count = () => started.count++;
  process.on('worker', count);
  onTestFinished(() => void process.off('worker', count));
  return started;
}

const headsOf = ({ store }, sessions) => Promise.all(sessions.map((session) => store.head(session)));

test.skipIf(availableParallelism() === 1)(
  'a second thread changes no result, also after a stop or a failure',
  async () => {
    const { small, large } = smallAndLargeHomes();
    const threads = countThreads();
    const alone = await openArchive(small);
    const expected = await alone.archive.import();
    expect(threads.count).toBe(0);

    const helped = await openArchive(large);
    const stop = new AbortController();
    const stopped = helped.archive.import(undefined, { signal: stop.signal, onProgress: () => stop.abort('enough') });
    await expect(stopped).rejects.toBe('enough');

    helped.store.append = () => Promise.reject(new VerbatimError('store_failed', 'The disk is full.'));
    await expect(helped.archive.import()).rejects.toMatchObject({ code: 'store_failed', message: 'The disk is full.' });
    delete helped.store.append;

    let progress = { bytes: 0, total: 1 };
    const imported = await helped.archive.import(undefined, { onProgress: (latest) => (progress = latest) });
    expect(threads.count).toBe(3);
    expect(progress.bytes).toBe(progress.total);
    expect(imported.sessions).toEqual(expected.sessions);
    expect(imported.skipped.map((text) => text.replace(large, small))).toEqual(expected.skipped);
    expect(await headsOf(helped, imported.sessions)).toEqual(await headsOf(alone, expected.sessions));
    expect(await helped.archive.cost()).toEqual(await alone.archive.cost());
    expect((await helped.archive.why(undefined, KEY)).matches).toEqual([]);
    expect((await helped.archive.why(undefined, '[masked credential]')).matches).toHaveLength(expected.sessions.length);
  },
);

test.skipIf(availableParallelism() === 1)('a session that is in use keeps out no other of its bundle', async () => {
  const { small, large } = smallAndLargeHomes();
  const alone = await openArchive(small);
  const { sessions } = await alone.archive.import();

  const helped = await openArchive(large);
  const append = vi.spyOn(helped.store, 'append');
  const lease = await helped.store.acquire(sessions[0]);
  const first = await helped.archive.import();
  expect(append.mock.calls.some(([batches]) => batches.length > 1)).toBe(true);
  expect(first.sessions).toEqual(sessions.slice(1));
  expect(first.skipped.filter((text) => text.includes('is in use'))).toHaveLength(1);
  expect((await helped.store.list()).filter(({ isOpen }) => isOpen)).toEqual([]);

  await helped.store.release(lease);
  expect((await helped.archive.import()).changed).toEqual([sessions[0]]);
  expect(await headsOf(helped, sessions)).toEqual(await headsOf(alone, sessions));
});

test('a long session has the figures of a whole fold, though its old texts are freed', async () => {
  const file = join(scratch(), 'log.jsonl');
  writeFileSync(file, record('first', 'user', { content: 'Go.' }));
  for (let step = 1; step <= 70; step++) {
    const id = `call_${step}`;
    // With no counts and no hits, the figures rest on the weights of the texts.
    const usage = step % 5 === 0 ? undefined : { input_tokens: step * 50_000 };
    const model = step === 62 ? 'claude-opus-4-5' : 'claude-sonnet-4-5';
    const reply = { id, model, usage, content: [{ type: 'tool_use', id, name: 'Bash', input: {} }] };
    const result = { content: [{ type: 'tool_result', tool_use_id: id, content: id.padEnd(200_000, ' and so on') }] };
    appendFileSync(file, record(`a${step}`, 'assistant', reply) + record(`r${step}`, 'user', result));
    if (step === 66) appendFileSync(file, record('back', 'user', { content: 'Not so.' }, 'r3'));
  }

  const { store, archive } = await openArchive(scratch());
  const [session] = (await archive.import(file)).sessions;
  const whole = new CostReader(session);
  await foldLog(store, session, { visit: (event, state) => whole.visit(event, state) });

  const causes = whole.figures.requests.flatMap(({ cacheBreak }) => cacheBreak?.cause ?? []);
  expect(causes).toEqual(['model', 'model', 'history']);
  expect(await store.figures.requests(session)).toBe(toFigureEntry(whole.figures, '').requests);
  expect((await foldFigures(store, session)).figures).toEqual(whole.figures);
});
