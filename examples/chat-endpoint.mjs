// An HTTP endpoint that streams a support bot's replies, and says what each user has cost.
//
//   node examples/chat-endpoint.mjs                            with a scripted model; needs no key
//   node examples/chat-endpoint.mjs deepseek/deepseek-flash    with a real one
//
//   curl -N "$URL/chat" -d '{"user": "ada", "messages": [], "prompt": "Where is order 7?"}'
//   curl "$URL/cost"
//
// It listens on this machine alone, and takes the caller's word for who they are. Put your own login in front of it.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { createRuntime, defineTool, z } from 'verbatim-agent';
import { startScriptedModel } from 'verbatim-agent/testing';

const orderStatus = defineTool({
  name: 'order_status',
  description: 'Say where an order is.',
  input: z.object({ order: z.int() }),
  run: ({ order }) => (order === 7 ? 'on the van' : 'unknown'),
});

const bot = {
  ...(await chooseModel(process.argv[2])),
  preset: 'bare',
  system: 'You help the customers of a tea shop. Be brief.',
  tools: [orderStatus],
};
// Without `store`, the logs are kept in a file, for `verbatim why` and `verbatim web`.
const runtime = await createRuntime({ store: ':memory:' });

async function chat(request, response) {
  const { user, messages, prompt } = await json(request);
  const gone = new AbortController();
  response.on('close', () => gone.abort());

  const stream = runtime.stream(prompt, { ...bot, messages, tags: { user }, signal: gone.signal });
  response.setHeader('content-type', 'text/event-stream');
  const send = (message) => response.write(`data: ${JSON.stringify(message)}\n\n`);
  for await (const part of stream) {
    if (part.type === 'text') send({ text: part.text });
    // The request may be tried again, so the client must drop what it has had of this reply.
    if (part.type === 'request/failed') send({ discard: true });
  }

  const { session, status } = await stream.result;
  send({ session, status });
  response.end();
}

async function cost(_request, response) {
  const { tags } = await runtime.cost(undefined, { by: 'tag:user' });
  response.setHeader('content-type', 'application/json');
  response.end(JSON.stringify(tags.map(({ id, usage }) => ({ user: id, ...usage }))));
}

const routes = { 'POST /chat': chat, 'GET /cost': cost };
const server = createServer(async (request, response) => {
  const route = routes[`${request.method} ${request.url}`];
  if (!route) return response.writeHead(404).end();
  try {
    await route(request, response);
  } catch (error) {
    const isCallersFault = error instanceof SyntaxError || error.code === 'usage';
    if (!response.headersSent) response.writeHead(isCallersFault ? 400 : 500, { 'content-type': 'text/plain' });
    response.end(error.message);
  }
});
await once(server.listen(0, '127.0.0.1'), 'listening');
console.log(`http://127.0.0.1:${server.address().port}`);

async function chooseModel(model) {
  if (model) return { model };

  const { baseUrl } = await startScriptedModel(({ messages }) => {
    const { role, content } = messages.at(-1);
    if (role === 'tool') return { text: `The scripted model says that your order is ${content}.` };
    return { calls: [{ name: 'order_status', arguments: { order: 7 } }] };
  });
  return { model: 'compatible/scripted', baseUrl };
}
