import { once } from 'node:events';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';

/** Starts `verbatim tap` in a rig, with an upstream or with these flags. `stop` ends it, and gives what it printed. */
export async function tapped(it, upstream, options = {}) {
  const flags = Array.isArray(upstream) ? upstream : ['--upstream', upstream];
  const { child, done } = it.start(['tap', ...flags], options);
  const [url] = await Promise.race([
    once(createInterface({ input: child.stdout }), 'line'),
    done.then(({ stderr }) => [stderr]),
  ]);
  const post = (path, body, headers = {}) =>
    fetch(url + path, {
      method: 'POST',
      headers,
      body: typeof body === 'object' && !ArrayBuffer.isView(body) ? JSON.stringify(body) : body,
    });
  return { url, post, child, stop: () => child.kill('SIGINT') && done };
}

/** A server that answers as it is told, and keeps each request. */
export async function upstream(answer) {
  const received = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = Buffer.concat(await request.toArray());
    await answer(response, body, received.push({ method, url, headers, body }) - 1);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, received };
}

/** A whole reply of Chat Completions. */
export const answering = (response, message, usage = { prompt_tokens: 100, completion_tokens: 5 }) =>
  response
    .writeHead(200, { 'content-type': 'application/json' })
    .end(JSON.stringify({ choices: [{ message, finish_reason: 'stop' }], usage }));
