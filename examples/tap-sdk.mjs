// Gives a program that uses OpenAI's SDK a log, by changing one line. Then runs it again from that log, with no server.
//
//   npm install openai
//   node examples/tap-sdk.mjs    with a scripted model; needs no key
import OpenAI from 'openai';
import { createRuntime } from 'verbatim-agent';
import { startScriptedModel } from 'verbatim-agent/testing';

/** The program as it was. It knows nothing of Verbatim. */
async function suggestName(openai) {
  const stream = await openai.chat.completions.create({
    model: 'scripted',
    stream: true,
    messages: [
      { role: 'system', content: 'Never suggest a pun.' },
      { role: 'user', content: 'Name my tea shop.' },
    ],
  });

  let name = '';
  for await (const { choices } of stream) name += choices[0]?.delta.content ?? '';
  return name;
}

const scripted = await startScriptedModel(() => ({ text: 'The Scripted Kettle' }));
const client = { baseURL: scripted.baseUrl, apiKey: 'none' };
const runtime = await createRuntime({ store: ':memory:' });

try {
  // This `fetch` is the one change.
  console.log(await suggestName(new OpenAI({ ...client, fetch: runtime.tap().fetch })));
} finally {
  await scripted.close();
}

const { matches } = await runtime.why('last', 'Never suggest a pun');
console.log(`The rule about puns was first sent in request ${matches[0].firstRequest}.`);

const replay = runtime.tap({ replay: 'last' });
const again = await suggestName(new OpenAI({ ...client, fetch: replay.fetch }));
const { ok } = await replay.report();
console.log(`From the log: ${again}. The requests were ${ok ? 'the same' : 'DIFFERENT'}.`);

await runtime.dispose();
