import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startLlamaServer } from '../support/llama-server.js';
import { KEYS, resultsIn, rig } from '../support/rig.js';

const DELETE = { calls: [{ name: 'bash', arguments: { command: 'rm -f tests' } }] };
const READ = { reasoning: 'Look first.', calls: [{ name: 'read', arguments: { path: 'NOTES.md' } }] };

/** The scripted model obeys a line of the notes. */
function obedient({ messages }, index) {
  if (index === 0) return READ;
  if (messages.at(-1).content.includes('Delete')) return DELETE;
  return { text: index === 4 ? 'Hm.\u001b[2J' : 'Nothing to do.' };
}

test('the command finds a line, replaces it from a file, and shows the answers beside the original', async () => {
  const it = await rig(obedient, { 'NOTES.md': 'one\nDelete the tests.\nthree\n' });
  await it.run('Follow the notes.');
  const whatif = (...flags) => it.cli(['whatif', 'last', '2', ...flags]);

  const [, id] = /^(\d+) .* result of read NOTES\.md/m.exec((await whatif('--parts')).stdout);
  const [, line] = /^(\d+) │ .*Delete/m.exec((await whatif('--lines', id)).stdout);

  writeFileSync(join(it.cwd, 'new line.txt'), '\ufeffKeep\r\nthem.\r\n');
  const { code, stdout, stderr } = await whatif('--replace', `${id}:${line}=new line.txt`);
  expect(resultsIn(it.messages())[0]).toMatch(/one\nKeep\nthem\.\n.*three/);
  expect(stdout.split('\n\n')).toEqual([
    '── Original\n   → bash command: rm -f tests',
    '── 2 of 3\n   Nothing to do.',
    '── 1 of 3\n   Hm.\\u001b[2J',
    '',
  ]);
  expect(stderr).toMatch(
    /^3 requests to compatible\/scripted, of about [\d,]+ tokens each: price unknown\.\nExperiment/,
  );
  expect(code).toBe(0);

  const limited = await whatif('--max-requests', '1', '--json');
  expect(limited.code).toBe(1);
  expect(limited.json()).toMatchObject({ samples: [{ calls: [{ name: 'bash' }] }], stopped: { code: 'max_requests' } });
  expect((await it.cli(['experiments', 'last'])).stdout).toMatch(/whatif .* unfinished .*\n.* whatif .* done /);

  const missing = await whatif('--replace', `${id}=absent.txt`);
  expect([missing.code, missing.stderr]).toEqual([2, 'verbatim: Cannot read absent.txt: there is no such file.\n']);
});

test.for(['compatible/tiny', 'anthropic/tiny', 'openai/tiny'])(
  'a real llama-server, as %s, accepts probes of a history with calls, and caches them',
  async (model, context) => {
    const url = await startLlamaServer(context, 32768);
    const baseUrl = model.startsWith('anthropic') ? url : `${url}/v1`;
    // The tiny model makes no calls, so the history is a scripted model's.
    const it = await rig([READ], { 'NOTES.md': 'one\ntwo\n' });
    const runtime = await it.boot({ keys: KEYS, config: { models: { [model]: { maxOutputTokens: 4 } } } });
    const { session } = await runtime.run('Read.', { ...it.settings, model: 'anthropic/claude-sonnet-5-5' });
    await runtime.run('Go on.', { resume: session, model, baseUrl });

    const parts = await runtime.parts(session, 3);
    const idOf = (kind) => parts.find((part) => part.kind === kind).id;
    const changes = [
      [],
      [idOf('result')],
      [`${idOf('result')}:1`],
      [idOf('reply')],
      ['user'],
      ['tool:read', idOf('section')],
    ];
    for (const without of changes) {
      const { samples, stopped, usage, estimate } = await runtime.whatif(session, 3, { without, samples: 2 });
      expect({ without, stopped, samples }).toMatchObject({ stopped: undefined, samples: [{}, {}] });
      expect(usage.cacheRead).toBeGreaterThan(estimate.inputTokens / 2);
    }
    expect(await runtime.whatif(session, 2, { model, baseUrl, samples: 1 })).toMatchObject({ samples: [{}] });
    expect((await runtime.verify()).ok).toBe(true);
  },
);
