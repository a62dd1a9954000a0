// Records the golden store of a new format or vocabulary, with every event type: npm run build && tsx scripts/record-store.ts <name>
// A released one is never recorded again.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { createRuntime, definePlugin, defineTool, seams, z } from '../src/index.js';
import type { Move } from '../src/testing/script.js';
import { startScriptedModel } from '../src/testing/scripted-model.js';
import { png } from '../tests/support/images.js';

const golden = join('fixtures/stores', process.argv[2] ?? '');
mkdirSync(golden);
const home = mkdtempSync(join(tmpdir(), 'golden-'));
const env = { VERBATIM_SANDBOX: 'off', HOME: home, VERBATIM_HOME: home };

const moves: Move[] = [];
const server = await startScriptedModel(() => moves.shift() ?? { text: 'Done.' });
const call = (name: string, input: object): Move => ({ calls: [{ name, arguments: input }] });
const refusal =
  (status: number, message: string): Move =>
  (response) =>
    response.writeHead(status).end(JSON.stringify({ error: { message } }));

const HALF_A_REPLY = 'Half a';
const halfAReply: Move = (response) => {
  const chunk = { choices: [{ index: 0, delta: { content: HALF_A_REPLY } }] };
  response.writeHead(200, { 'content-type': 'text/event-stream' }).write(`data: ${JSON.stringify(chunk)}\n\n`);
};

const extras = definePlugin({
  id: 'golden',
  setup({ add }) {
    const input = z.object({ times: z.int() });
    const echo = defineTool({
      name: 'echo',
      description: 'Repeat a word.',
      input,
      run({ times }, { log }) {
        log('counted', { times });
        return 'word '.repeat(times);
      },
    });
    const relay = defineTool({
      name: 'relay',
      description: 'Call echo.',
      input,
      run: async (given, { call }) => JSON.stringify(await call('echo', given)),
    });
    const nap = defineTool({
      name: 'nap',
      description: 'Set a wake-up, and take it back.',
      input: z.object({}),
      run(_, { wakeups }) {
        wakeups.set({ seconds: 3600 }, 'Wake up.');
        for (const { id } of wakeups.list()) wakeups.cancel(id);
        return 'Awake.';
      },
    });
    const knock = defineTool({
      name: 'knock',
      description: 'Ask about two hosts, and connect to neither.',
      input: z.object({}),
      async run(_, { gate, signal }) {
        const lookUp = async () => undefined;
        for (const host of ['asked.test', 'denied.test']) await gate?.admit({ host, port: 443, signal, lookUp });
        return 'Knocked.';
      },
    });
    for (const tool of [echo, relay, nap, knock]) add(seams.tools, tool);
    add(seams.subagents, {
      name: 'scripted',
      capabilities: () => ['depthLimit', 'rights', 'toolHooks'],
      async run({ opened, report, record }) {
        opened('conversation-1');
        report('Thinking');
        record(Buffer.from('Raw output'));
        return { text: 'From a scripted external agent.' };
      },
    });
  },
});

const runtime = await createRuntime({
  env,
  config: { models: { 'compatible/scripted': { price: { input: 1, output: 4 } } } },
  plugins: [extras],
  without: ['agents-md', ...['bash', 'job', 'read', 'write', 'edit', 'glob', 'grep'].map((tool) => `tool-${tool}`)],
});
const settings = { model: 'compatible/scripted', baseUrl: server.baseUrl, cwd: '/', retryDelay: 0.001 };
const session = await runtime.open({
  ...settings,
  ask: ['relay', 'host(asked.test)'],
  deny: ['absent', 'host(denied.test)'],
  askAbout: ['hosts'],
  onApproval: () => 'once',
  onDelta: ({ text }) => text === HALF_A_REPLY && session.cancel(),
});
function turn(prompt: string, ...next: Move[]) {
  moves.push(...next);
  return session.run(prompt);
}

moves.push(refusal(503, 'Busy.'), refusal(400, 'This model takes no image.'));
await session.run('A picture.', { attach: [png(1, 1)] });
await turn('Tools.', call('relay', { times: 2 }), call('nap', {}), call('echo', { times: 20_000 }));
await turn(
  'A child.',
  call('delegate', { task: 'Report.' }),
  call('send_message', { agent: 'parent', message: 'Hi.' }),
);
await turn('An external agent.', call('delegate', { task: 'Think.', provider: 'scripted' }));
await turn('Repairs.', {}, call('echo', { times: '2' }));
await turn('Silence.', { ...call('echo', { times: 1 }), text: 'The word is said.' }, {}, {}, {}, {});
await turn('Stopped.', halfAReply);
await session.shell('echo mine');
await turn('Hosts.', call('knock', {}));
await session.run('Withdrawn.', { signal: AbortSignal.abort() });
moves.push(refusal(400, 'No summary today.'));
await session.compact();
moves.push({ text: 'A summary.' });
await session.compact();
await turn('After a compaction.');
await session.close();
await runtime.rename(session.id, 'Every event');

// Probes are rebuilt from their edits, so each kind of edit is here.
moves.push({
  reasoning: 'Twice.',
  text: 'One.\nTwo.',
  calls: [1, 2].map((times) => ({ name: 'echo', arguments: { times } })),
});
const probed = (await runtime.run('A session\nto probe.', settings)).session;
const parts = await runtime.parts(probed, 2);
const idOf = (kind: string) => parts.findLast((part) => part.kind === kind)?.id ?? '';
const prompt = parts.find(({ source }) => source === 'user')?.id;
for (const change of [
  { without: ['tool:nap', idOf('section'), idOf('result'), `${prompt}:1`] },
  { without: [`${idOf('reply')}:3`, 'reasoning'], replace: { [`${prompt}:2`]: 'Other.', 'tool:echo': 'Say it.' } },
  { without: [`${idOf('reply')}:2-4`] },
  { without: parts.map(({ id }) => id), model: 'compatible/other' },
]) {
  await runtime.whatif(probed, 2, { ...change, samples: 1 });
}

// Only the start of the middle one stays, for its fork.
const middle = (await runtime.run('A session to remove.', settings)).session;
await runtime.run('Its fork.', { resume: (await runtime.fork(middle)).session });
await runtime.rm(middle);
await runtime.send(session.id, 'Mail that waits.', { kind: 'context' });
await runtime.import('fixtures/imports/pi');

// A session that comes back from an export is adopted when it goes on.
const traveller = (await runtime.run('A session to export.', settings)).session;
writeFileSync(join(home, 'export.jsonl'), await runtime.export(traveller));
await runtime.rm(traveller);
await runtime.import(join(home, 'export.jsonl'));
await runtime.run('Adopted.', { ...settings, resume: traveller });
await runtime.dispose();

const behindGateway = await createRuntime({
  env: { ...env, OPENAI_API_KEY: 'dummy', OPENAI_BASE_URL: server.baseUrl },
  without: ['agents-md'],
});
await behindGateway.run('Through a gateway.', { model: 'openai/scripted', cwd: '/' });
await behindGateway.dispose();

// A whole file, a delta on it, a link, a mode, a binary file, an edit from outside, and an undo.
const workspace = mkdtempSync(join(tmpdir(), 'golden-workspace-'));
writeFileSync(join(workspace, 'numbers.txt'), Array.from({ length: 1000 }, (_, n) => `${n + 1}\n`).join(''));
writeFileSync(join(workspace, 'old.txt'), 'Old.\n');
const editor = await createRuntime({ env: { ...env, PATH: '/usr/bin:/bin' }, without: ['agents-md'] });
async function edit(command: string, resume?: string) {
  moves.push(call('bash', { command }));
  return (await editor.run('Change files.', { ...settings, cwd: workspace, resume })).session;
}
const edited = await edit(
  "echo 1001 >> numbers.txt; rm old.txt; ln -s numbers.txt link; printf 'a\\0b' > program; chmod 755 program",
);
writeFileSync(join(workspace, 'outside.txt'), 'From outside.\n');
await edit('echo 1002 >> numbers.txt', edited);
await editor.undo(edited);
await editor.dispose();
rmSync(workspace, { recursive: true });

const tap = spawn(
  process.execPath,
  [resolve('dist/cli/main.cjs'), 'tap', '--upstream', new URL(server.baseUrl).origin],
  {
    cwd: '/',
    env,
  },
);
const [url] = await once(createInterface({ input: tap.stdout }), 'line');
const TALK = ['Tapped.', 'An unseen reply of some length.', 'Go on.', 'A seen reply of some length.', 'And on.'];
for (const texts of [TALK.slice(0, 3), TALK.with(2, 'Changed.')]) {
  const messages = texts.map((content, n) => ({ role: n % 2 ? 'assistant' : 'user', content }));
  moves.push({ text: TALK[3] });
  const body = JSON.stringify({ model: 'scripted', stream: true, stream_options: { include_usage: true }, messages });
  await (await fetch(`${url}/v1/chat/completions`, { method: 'POST', body })).text();
}
tap.kill('SIGINT');
await Promise.all([once(tap, 'close'), server.close()]);

const reader = await createRuntime({ env });
const sessions = await Promise.all(
  (await reader.sessions()).map(async (listed) => ({ ...listed, events: (await reader.log(listed.id)).length })),
);
writeFileSync(join(golden, 'expected.json'), `${JSON.stringify({ sessions, total: (await reader.cost()).total })}\n`);
await reader.dispose();
writeFileSync(join(golden, 'received.jsonl'), server.received.map(({ body }) => `${body}\n`).join(''));
copyFileSync(join(home, 'sessions.db'), join(golden, 'sessions.db'));
rmSync(home, { recursive: true });
