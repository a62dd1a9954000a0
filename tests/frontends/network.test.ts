import { spawn } from 'node:child_process';
import { Readable, Writable } from 'node:stream';
import { client, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import { expect, onTestFinished, test } from 'vitest';
import { ownProxy } from '../support/own-proxy.js';
import { freePort } from '../support/ports.js';
import { onPty } from '../support/pty.js';
import { calling } from '../support/responses.js';
import { BIN, resultsIn, rig } from '../support/rig.js';
import { browse, say, served, shows } from '../support/web.js';
import { sandboxed } from '../support/worlds.js';

/** A sandboxed model that starts a server on `port`, and then fetches from an unknown host. */
async function developing(test) {
  const port = await freePort();
  const server = `node -e "http.createServer((_, r) => r.end('served')).listen(${port}, '127.0.0.1')"`;
  const it = await rig([
    calling('bash', { command: server, background: true }),
    calling('bash', { command: 'curl -fsS http://a.test/' }),
  ]);
  const env = { ...it.env, ...(await ownProxy()).env, VERBATIM_SANDBOX: sandboxed(test).sandbox };
  const address = `http://127.0.0.1:${port}`;
  const read = () =>
    fetch(address).then(
      (response) => response.text(),
      () => 'closed',
    );
  return { ...it, env, port, address, read };
}

test('the terminal UI asks about a host, and /publish opens a port', async (test) => {
  const it = await developing(test);
  const ui = onPty(it, it.flags);
  await ui.ready();
  await ui.send('Go.', /Connect to a\.test\n.*host\(a\.test\)\n+Allow\? .*\[a\] always/);
  await ui.send('s', /Reached a\.test.*Done\./s);
  await ui.send(`/publish ${it.port}`, new RegExp(`published at ${it.address}`));
  await expect.poll(it.read).toBe('served');
  await ui.send('/publish none', /No port is published/);
  await expect.poll(it.read).toBe('closed');
});

test('the web app asks about a host, and publishes a port', async (test) => {
  const it = await developing(test);
  const page = await browse(test, (await served(it)).url.href);
  await say(page, 'Go.');
  await shows(page.getByLabel('Approval'), /Connect to a\.test/);
  await page.getByRole('button', { name: 'Always allow' }).click();
  await shows(page.getByRole('log'), /Reached a\.test.*Done\./s);

  await page.getByLabel('Port to publish').fill(String(it.port));
  await page.getByRole('button', { name: 'Publish', exact: true }).click();
  await page.locator('.ports').getByRole('link', { name: it.address }).waitFor();
  await expect.poll(it.read).toBe('served');
  await page.getByLabel(`Stop publishing port ${it.port}`).click();
  await expect.poll(it.read).toBe('closed');
});

test('an editor is asked about a host', async (test) => {
  const it = await developing(test);
  const child = spawn(process.execPath, [BIN, 'acp', ...it.flags], { env: it.env });
  onTestFinished(() => void child.kill('SIGKILL'));
  const asked = [];
  const { agent } = client({ name: 'test' })
    .onNotification('session/update', () => {})
    .onRequest('session/request_permission', ({ params }) => {
      asked.push([params.toolCall.title, params.options.map(({ optionId }) => optionId)]);
      return { outcome: { outcome: 'selected', optionId: 'session' } };
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));

  await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
  const { sessionId } = await agent.request('session/new', { cwd: it.cwd, mcpServers: [] });
  await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text: 'Go.' }] });
  expect(asked).toEqual([['Connect to a.test', ['once', 'session', 'always', 'refuse']]]);
  expect(resultsIn(it.messages()).at(-1)).toBe('hello from a.test');
});
