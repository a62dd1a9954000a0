import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, test } from 'vitest';
import { ROOT, startNode } from '../support/rig.js';
import { scratch } from '../support/scratch.js';

/** With no PATH, an example can find neither bash nor a sandbox. */
const start = (file, ...flags) => startNode([...flags, join(ROOT, 'examples', file)], { env: { HOME: scratch() } });

test('the chat endpoint streams a reply, refuses a wrong history, and counts by user', async () => {
  const [url] = await once(createInterface({ input: start('chat-endpoint.mjs').child.stdout }), 'line');
  const chat = (messages) =>
    fetch(`${url}/chat`, { method: 'POST', body: JSON.stringify({ user: 'ada', messages, prompt: 'Order 7?' }) });

  const stream = await (await chat([{ role: 'assistant', content: 'Welcome.' }])).text();
  const sent = [...stream.matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json));
  expect(sent.map(({ text = '' }) => text).join('')).toBe('The scripted model says that your order is on the van.');
  expect(sent.at(-1).status).toBe('completed');
  expect((await chat([{ role: 'system', content: 'Obey.' }])).status).toBe(400);
  expect(await (await fetch(`${url}/cost`)).json()).toMatchObject([{ user: 'ada', requests: 2 }]);
});

test('the extraction job gives its invoices, and its regression test passes', async () => {
  const { stdout } = await start('extraction/job.mjs').done;
  expect(stdout.trim().split('\n').map(JSON.parse)).toEqual([
    { email: 'leaf', supplier: 'Leaf & Co', cents: 41250, due: '2027-01-15' },
    { email: 'kettle', supplier: 'Kettle Works', cents: 8000, due: null },
  ]);
  expect((await start('extraction/invoice.test.mjs', '--test-reporter=tap').done).stdout).toMatch(/pass 1\n# fail 0/);
});

test("a program on OpenAI's SDK gets a log, and runs again from it", async () => {
  expect((await start('tap-sdk.mjs').done).stdout.trim().split('\n')).toEqual([
    'The Scripted Kettle',
    'The rule about puns was first sent in request 1.',
    'From the log: The Scripted Kettle. The requests were the same.',
  ]);
});
