import { describe, expect, test } from 'vitest';
import { mcpProgram } from '../../support/mcp.js';
import { rig } from '../../support/rig.js';
import { imported, PRICE, Transcript } from './transcript.js';

/** About 1,000 tokens. */
const FILE = 'some words of text, '.repeat(200);

async function adviceFor(logs, options) {
  const { runtime, cli } = await imported(logs, options);
  return { ...(await runtime.context()), runtime, text: async () => (await cli(['context'])).stdout };
}

describe('unused tools', () => {
  const TOOLS = ['Read', 'Bash', 'mcp__shop__list', 'mcp__shop__buy', 'mcp__mail__send'];
  const session = (id, ...called) => {
    const log = new Transcript(id).prompt('Go.').shape('You help.', TOOLS);
    for (const name of called) log.call({ uncached: 500 }, name, {}, 'It failed.', true);
    return log.reply({ uncached: 520 });
  };

  test('are named by server, at what their schemas cost', async () => {
    const { advice, runtime, text } = await adviceFor([session('one', 'mcp__shop__list')]);
    const { rows } = await runtime.context(undefined, { by: 'tool' });
    const costOf = (tool) => expect.closeTo(rows.find(({ key }) => key === tool).usd, 9);

    expect(advice.toSorted((a, b) => a.server.localeCompare(b.server))).toMatchObject([
      { kind: 'unused-tools', tools: ['mcp__mail__send'], isServerUsed: false, usd: costOf('mcp__mail__send') },
      { kind: 'unused-tools', tools: ['mcp__shop__buy'], isServerUsed: true, usd: costOf('mcp__shop__buy') },
    ]);
    expect(await text()).toMatch(/1 tool of the MCP server mail was never called, and cost \$0\.00\d\d\./);
  });

  test('are not those that another session called, nor those whose schemas the log lacks', async () => {
    const sessions = [session('one', 'mcp__shop__list', 'mcp__shop__buy'), session('two', 'mcp__mail__send')];
    expect((await adviceFor(sessions)).advice).toEqual([]);
    expect((await adviceFor([new Transcript().prompt('Go.').reply({ uncached: 50_000 })])).advice).toEqual([]);
  });

  test('are not those that a transcript lists as deferred', async () => {
    const log = new Transcript().prompt('Go.').shape('You help.', TOOLS, { defer_loading: true });
    expect((await adviceFor([log.reply({ uncached: 500 })])).advice).toEqual([]);
  });

  test('are not those of a real server that were deferred, since their schemas cost nothing', async () => {
    const it = await rig();
    const runtime = await it.boot({ config: { mcpServers: { test: mcpProgram({ numbered: 3 }) } } });
    await runtime.run('Go.', { ...it.settings, toolSchemas: 'deferred' });
    expect((await runtime.context('last')).advice).toEqual([]);

    await runtime.run('Go.', { ...it.settings, toolSchemas: 'full' });
    expect((await runtime.context('last')).advice).toMatchObject([{ kind: 'unused-tools', server: 'test', usd: null }]);
  });
});

describe('repeated reads', () => {
  /** Each step is a call, or a function of the log. Every request is 1,000 tokens longer than the last. */
  function session(...steps) {
    const log = new Transcript().prompt('Go.');
    const counts = [5000, 6000, 7000, 8000];
    for (const step of steps) {
      if (typeof step === 'function') step(log);
      else log.call({ uncached: counts.shift() }, ...step);
    }
    return log.reply({ uncached: counts[0] });
  }
  const read = (content = FILE, input = {}) => ['Read', { file_path: '/work/shop/a', ...input }, content];

  test('are priced at all that the repetitions cost', async () => {
    const { advice, text } = await adviceFor([session(read(), read(), read())]);
    // The second read is paid for twice, and the third once.
    const usd = expect.closeTo((3 * 1000 * PRICE.input) / 1e6, 2);
    expect(advice).toMatchObject([{ kind: 'repeated-reads', file: 'a', reads: 3, repetitions: 2, usd }]);
    expect(await text()).toMatch(/a was read 3 times unchanged\. The 2 repetitions cost \$0\.029\d\./);
  });

  test('are found in a shell’s output too, and cost only while the first read is in the context', async () => {
    const cat = (time) => ['exec_command', { cmd: 'cat a' }, `Wall time: ${time}\nExit code: 0\nOutput:\n${FILE}`];
    const compact = (log) => log.reply({ uncached: 7000 }).summary('A summary.').prompt('More.');
    const { advice } = await adviceFor([session(cat(1), cat(2), compact, ['Bash', { command: 'ls' }, FILE])]);
    expect(advice).toMatchObject([{ file: 'a', reads: 2, tokens: expect.closeTo(1000, -2) }]);
  });

  test('are not counted again in a fork that inherits them', async () => {
    const it = await rig(Array(2).fill({ calls: [{ name: 'read', arguments: { path: 'a' } }] }), { a: FILE });
    const runtime = await it.boot();
    const { session } = await runtime.fork((await runtime.run('Go.', it.settings)).session);
    await runtime.run('Again.', { ...it.settings, resume: session });
    expect((await runtime.context()).advice).toMatchObject([{ file: 'a', reads: 2, usd: null }]);
    expect((await runtime.context(session)).advice).toEqual([]);
  });

  test.each([
    ['the file changed', [read(), read(`${FILE}!`)]],
    ['the file changed back', [read(), read(`${FILE}!`), read()]],
    ['another part was read', [read(), read(FILE, { offset: 100 })]],
    ['the file was edited', [read(), ['Edit', { file_path: 'a' }, 'Edited.'], read()]],
    ['a compaction took the first away', [read(), (log) => log.reply({ uncached: 6000 }).summary('So far.'), read()]],
    ['the reads failed', Array(2).fill([...read('No such file.'), true])],
    ['the log lacks the images', Array(2).fill(read([{ type: 'image' }]))],
    ['a folder was searched', Array(2).fill(['Grep', { path: 'src', pattern: 'a' }, FILE])],
  ])('are none if %s', async (_, steps) => {
    expect((await adviceFor([session(...steps)])).advice).toEqual([]);
  });
});

describe('the one-hour cache', () => {
  const afterPause = (id, minutes, { hour = 0, between = (log) => log } = {}) => {
    const log = new Transcript(id).prompt('Go.').reply({ written: 100_000, hour }).pause(minutes);
    return between(log).prompt('More.').reply({ written: 100_020, hour });
  };

  test('is advised at its saving less its dearer writes, as the cache report has it', async () => {
    const { advice, runtime, text } = await adviceFor([afterPause('one', 20)]);
    expect(advice).toEqual([{ kind: 'hour-cache', pauses: 1, savedUsd: 1.15, extraUsd: 0.75015, usd: 0.39985 }]);
    expect((await runtime.cache('last')).hourCache.netUsd).toBe(0.39985);
    expect(await text()).toContain('A one-hour cache would have saved $0.39');
  });

  test.each([
    ['the pause was short', [afterPause('one', 2)]],
    ['the pause was over an hour', [afterPause('one', 61)]],
    ['it was in use', [afterPause('one', 20, { hour: 100_000 })]],
    ['the history had changed', [afterPause('one', 20, { between: (log) => log.summary('So far.') })]],
    ['the tools had changed', [afterPause('one', 20, { between: (log) => log.shape('You help.', ['Read']) })]],
    ['other sessions would have lost more', [afterPause('one', 20), afterPause('two', 90)]],
    ['no price is known', [afterPause('one', 20)], { price: null }],
  ])('is not advised if %s', async (_, logs, options) => {
    expect((await adviceFor(logs, options)).advice).toEqual([]);
  });
});
