// The process that gets killed. It runs the sessions that it is sent on the built package.
import { AsyncLocalStorage } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import { appendFileSync, openSync, writeSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { createRuntime, definePlugin, defineTool, seams, z } from 'verbatim-agent';
import { lineOf } from '../digest.mjs';
import { setDoom, watchCommits } from './doom.mjs';
import { User } from './user.mjs';

const { keys, images } = JSON.parse(process.argv[2]);
const pictures = images.map((image) => Buffer.from(image, 'base64'));

// A write that has returned is with the kernel, and so outlives a kill.
const journal = openSync('journal', 'a');
const report = (event) => writeSync(journal, `\n${lineOf(event)}.`);

const tool = (name, parallel, output) =>
  defineTool({
    name,
    description: name,
    parallel,
    input: z.object({ token: z.string(), text: z.string() }),
    async run({ token, text }) {
      appendFileSync('effects', `\n${token}\n`);
      for (let ticks = text.length % 5; ticks > 0; ticks--) await setImmediate();
      return output(text);
    },
  });

const tools = [
  tool('look', true, (text) => text),
  tool('change', false, (text) => text),
  tool('fail', true, (text) => Promise.reject(new Error(text))),
  tool('flood', true, (text) => `${text}😀`.padEnd(60_000, `${text}\n`)),
  tool('picture', true, (text) => ({ text, images: pictures.slice(0, 1) })),
  defineTool({ name: 'glance', description: 'glance', input: z.object({ size: z.number() }), run: () => 'The same.' }),
];

/** The built-in store, once a session has been opened. */
let store;
const watcher = definePlugin({
  id: 'watcher',
  inject: { store: seams.store },
  setup({ services }) {
    if (!store) watchCommits(services.store);
    store = services.store;
  },
});

/** A session has the id of its plan, so that it is found again whenever the kill came. */
const planned = new AsyncLocalStorage();
const ambient = { id: () => planned.getStore()?.pop() ?? `c${randomUUID().slice(-11)}` };
const runtime = await createRuntime({ keys, tools, plugins: [watcher], ambient });

function interject(session, { steer, inject, mail, configure, cancel }, baseUrl) {
  if (cancel) return session.cancel();
  if (steer) return session.steer(steer);
  if (inject) return session.inject(inject);
  if (mail) return runtime.send(session.id, mail, { kind: 'steer' });
  return session.configure({ ...configure, baseUrl });
}

/** A session that is opened when it is needed, since the user closes it for some acts. */
function handleFor({ id, cwd, model, change }, options, exists) {
  let isNew = !exists;
  let opening;
  function openAnew() {
    if (!isNew) return runtime.open({ ...options, resume: id });
    isNew = false;
    return planned.run([id], () => runtime.open({ cwd, model, retryDelay: 0.001, ...change, ...options }));
  }
  return {
    open: () => (opening ??= openAnew()),
    async close() {
      const session = await opening;
      opening = undefined;
      await session?.close();
    },
  };
}

async function play(job) {
  const { id, turns, interjections, baseUrl, isRetry } = job;
  const past = isRetry ? await runtime.log(id).catch((it) => (it.code === 'not_found' ? [] : Promise.reject(it))) : [];
  const common = { baseUrl, onlyPrompted: true, onEvent: report, onChildEvent: report };
  const interjected = [];
  let isInTurn = false;
  function onEvent(event) {
    report(event);
    for (const { at, it } of isInTurn ? interjections : [])
      if (at === event.seq) interjected.push(handle.open().then((session) => interject(session, it.action, baseUrl)));
  }
  const handle = handleFor(job, { ...common, onEvent }, past.length > 0);
  const user = job.workspace && new User(runtime, handle, job);

  async function take({ prompt, images, compact }) {
    const session = await handle.open();
    await user?.note({ kind: 'turn' });
    isInTurn = true;
    const attach = pictures.slice(0, images);
    await (prompt ? session.run(prompt, { attach }) : session.compact({ focus: compact.trim() }));
    isInTurn = false;
    await Promise.all(interjected);
    await user?.note({ kind: 'turn over' });
  }

  if (past.length > 0) await user?.comeBack();
  const begun = past.filter(({ type }) => type === 'turn/started').length;
  for (const [n, turn] of turns.entries()) {
    if (n >= begun) await take(turn);
    for (const [m, act] of (turn.acts ?? []).entries()) await user.act(`${n}.${m}`, act);
  }
  await user?.act('last', job.lastAct);

  const session = await handle.open();
  // A window that the plan has made too small is no fault of the log's.
  const roomy = { contextWindow: 1e6 };
  await session.configure(roomy);
  await session.run('Finish.');
  await session.close();
  if (!isRetry) return;
  const members = (await store.list({ root: id })).filter((it) => it.id !== id && it.summary?.root === id);
  for (const member of members) await runtime.run('Finish.', { ...common, ...roomy, resume: member.id });
}

process.on('disconnect', () => process.exit(1));
process.on('message', async ({ job, doom, end }) => {
  if (doom) setDoom(doom);
  if (end) await runtime.dispose().then(() => process.exit(0));
  if (!job) return;
  await play(job).catch((cause) => Promise.reject(new Error(`Session ${job.id} cannot go on.`, { cause })));
  process.send({ done: job.id });
});
process.send({ isReady: true });
