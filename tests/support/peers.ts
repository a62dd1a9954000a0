import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { lacking } from './needs.js';
import { messagesEvents, peerPath, QUIET_CLAUDE, responsesEvents } from './peer-programs.js';

const codexConfig = (url, isBuiltInProvider) => `model = "scripted"
${isBuiltInProvider ? `openai_base_url = "${url}/v1"` : 'model_provider = "loopback"'}
web_search = "disabled"
check_for_update_on_startup = false
model_providers.loopback = { name = "loopback", base_url = "${url}/v1", env_key = "OPENAI_API_KEY", wire_api = "responses" }
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"

[features]
${['api_key_model_discovery', 'apps', 'daemon_auto_start', 'daemon_updates', 'in_app_updates', 'plugins', 'remote_plugin'].map((name) => `${name} = false`).join('\n')}
`;

/** A scripted model for other programs, whose requests are theirs to shape, so it checks none. */
async function serve(moves) {
  const received = Object.assign([], { bodies: [] });
  const server = createServer(async (request, response) => {
    const eventsOf = { '/v1/messages': messagesEvents, '/v1/responses': responsesEvents }[request.url.split('?')[0]];
    if (!eventsOf || request.method !== 'POST') return response.writeHead(404).end();
    const body = Buffer.concat(await request.toArray());
    received.bodies.push(body);
    const id = received.push(JSON.parse(body));
    const planned = moves[id - 1] ?? { text: 'Done.' };
    const move = typeof planned === 'function' ? await planned() : planned;
    if (move.status)
      return response
        .writeHead(move.status)
        .end(JSON.stringify({ error: { type: 'invalid_request_error', message: move.text } }));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(
      eventsOf(move, id)
        .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
        .join(''),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  received.stop = () => void server.close().closeAllConnections();
  onTestFinished(received.stop);
  return { url: `http://127.0.0.1:${server.address().port}`, received };
}

/**
 * Puts the real `claude` and `codex` on a rig's PATH, pointed at a scripted model with their telemetry off. `$PEERS` is
 * a folder in which npm has installed both. Without it, the test is skipped.
 */
export async function withPeers({ skip }, { home, env }, moves, { isBuiltInProvider = false } = {}) {
  const paths = ['claude', 'codex'].map((name) => [name, peerPath(name)]);
  if (!paths.every(([, path]) => path)) {
    lacking({ skip }, 'claude and codex were not found. Name the folder in which npm has installed them in PEERS.');
  }
  const { url, received } = await serve(moves);
  const config = join(home, '.codex/config.toml');
  for (const folder of [join(home, 'bin'), dirname(config)]) mkdirSync(folder);
  for (const [name, path] of paths) symlinkSync(path, join(home, 'bin', name));
  writeFileSync(config, codexConfig(url, isBuiltInProvider));
  Object.assign(env, QUIET_CLAUDE, {
    PATH: `${join(home, 'bin')}:${env.PATH}`,
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: 'dummy-key-for-claude',
    OPENAI_API_KEY: 'dummy-key-for-codex',
    ...(isBuiltInProvider && { CODEX_API_KEY: 'dummy-key-for-codex' }),
  });
  return received;
}
