import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { listening } from '../support/outside-server.js';
import { ownProxy } from '../support/own-proxy.js';
import { freePort } from '../support/ports.js';
import { calling } from '../support/responses.js';
import { resultsIn, rig } from '../support/rig.js';
import { onTerminal } from '../support/terminal.js';
import { driven, sandboxed, sleeper } from '../support/worlds.js';

const curl = (host) => `curl -fsS http://${host}/`;
const withNetwork = (command) => ({ command, sandbox_permissions: 'network', justification: 'It must.' });

async function inSandbox(test, options = {}) {
  const { env, hosts } = await ownProxy();
  return { ...(await driven({ ...sandboxed(test), ...options }, {}, { env })), hosts };
}

describe('a command in the sandbox', () => {
  test('is told of a refused host although it exits with 0, and the log names both hosts', async (test) => {
    const it = await inSandbox(test, { allow: ['host(a.test)'] });
    const result = await it.bash(`${curl('a.test')}; ${curl('b.test')} 2>/dev/null; true`);
    expect(result).toMatch(/^hello from a\.test\s+\[b\.test was refused: .* --allow 'host\(b\.test\)'\]$/);
    expect(it.hosts).toEqual(['a.test']);

    const [{ data }] = await it.events('tool/started');
    expect(await it.events('host/reached')).toMatchObject([{ data: { host: 'a.test', port: 80, call: data.call } }]);
    expect(await it.events('host/refused')).toMatchObject([{ data: { host: 'b.test', call: data.call } }]);
    expect((await it.cli(['log', 'last'])).stdout).toMatch(/Reached a\.test, port 80.*b\.test was refused/s);
    expect((await it.runtime.replay('last')).ok).toBe(true);
  });

  test('does not time out while the user decides', async (test) => {
    const it = await inSandbox(test, { askAbout: ['hosts'], onApproval: () => setTimeout(3500, 'once') });
    expect(await it.bash(curl('a.test'), { timeout_seconds: 3 })).toBe('hello from a.test');
  });

  test('keeps its jobs when a rule is saved or changed', async (test) => {
    const it = await inSandbox(test, { askAbout: ['hosts'], onApproval: () => 'always' });
    const { sleep, expectRunning } = sleeper();
    await it.bash(sleep, { background: true });
    expect(await it.bash(curl('a.test'))).toBe('hello from a.test');
    expect(readFileSync(join(it.home, 'config.yaml'), 'utf8')).toContain('host(a.test)');

    await it.session.configure({ allow: ['host(b.test)'], deny: ['host(a.test)'] });
    expect(await it.bash(`${curl('b.test')}; ${curl('a.test')}`)).toMatch(/hello from b.*host\(a\.test\) denies it/s);
    await expectRunning(1);
  });

  test('is refused without a question if its network is denied', async (test) => {
    const it = await inSandbox(test, { deny: ['network(curl *)'], askAbout: ['hosts'], onApproval: () => 'once' });
    const result = await it.bash(curl('a.test'));
    expect([result, it.hosts]).toEqual([expect.stringMatching(/network\(curl \*\) denies it\.\]$/), []]);
  });

  test('is asked about at a terminal', async (test) => {
    const it = await rig([calling('bash', { command: curl('a.test') })]);
    const env = { ...it.env, ...(await ownProxy()).env, VERBATIM_SANDBOX: sandboxed(test).sandbox };
    const terminal = onTerminal(test, { ...it, env }, ['run', ...it.flags, 'Go.']);
    await terminal.answer(/Connect to a\.test\s+.*: host\(a\.test\)\s+Allow\? .*\[a\] always/, 'a');
    expect([await terminal.code, resultsIn(it.messages())]).toEqual([0, ['hello from a.test']]);
    expect(readFileSync(join(it.home, 'config.yaml'), 'utf8')).toContain('host(a.test)');
  });
});

describe('an escalation to the network', () => {
  test('needs no failure first if a rule allows it, unless a host is denied', async (test) => {
    const { get, hits } = await listening(0, '127.0.0.1');
    const it = await driven({ ...sandboxed(test), allow: ['network(node *)'] });
    expect(await it.use('bash', withNetwork(get))).toBe('hit 1');
    expect(JSON.stringify(it.messages(0))).toContain('Approved in advance for sandbox_permissions: network(node *)');
    expect(await it.use('bash', withNetwork('true'))).toContain('only for one retry');

    await it.session.configure({ deny: ['host(a.test)'] });
    expect([await it.use('bash', withNetwork(get)), hits()]).toEqual([
      expect.stringContaining('host(a.test) denies'),
      1,
    ]);
  });

  test('is still open to a program that is not asked about hosts', async (test) => {
    const asked = [];
    const it = await inSandbox(test, { onApproval: ({ rule }) => asked.push(rule) && 'refuse' });
    const command = curl('a.test');
    const [first] = await it.turn(['bash', { command }], ['bash', withNetwork(command)]);
    expect([first, asked]).toEqual([expect.stringContaining('sandbox_permissions'), [`network(${command})`]]);
  });
});

describe('a published port', () => {
  const serve = (port, text) => `node -e "http.createServer((_, r) => r.end('${text}')).listen(${port}, '127.0.0.1')"`;
  const read = (port) =>
    fetch(`http://127.0.0.1:${port}`).then(
      (response) => response.text(),
      () => 'closed',
    );

  async function takenPort() {
    const server = createServer();
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    return server.address().port;
  }

  test('is added and taken back while a job runs, and follows the session to a new sandbox', async (test) => {
    const port = await freePort();
    const it = await driven(sandboxed(test));
    await it.bash(serve(port, 'first'), { background: true });
    expect(await read(port)).toBe('closed');

    await it.session.configure({ publish: [port] });
    await expect.poll(() => read(port)).toBe('first');
    expect(await it.events('session/noted')).toMatchObject([{ data: { text: expect.stringContaining(`1:${port}`) } }]);

    await it.session.configure({ plan: true });
    await it.bash(serve(port, 'second'), { background: true });
    await expect.poll(() => read(port)).toBe('second');

    await it.session.configure({ publish: null });
    await expect.poll(() => read(port)).toBe('closed');
  });

  test('that is taken is an error, and only a warning in a fork', async (test) => {
    const port = await freePort();
    const taken = await takenPort();
    const it = await driven({ ...sandboxed(test), publish: [port] });
    await expect(it.session.configure({ publish: [taken] })).rejects.toThrow(String(taken));
    expect((await it.events('session/configured')).at(-1).data.settings.publish).toEqual([port]);

    const fork = await it.runtime.fork(it.session.id);
    await it.runtime.run('Go.', { resume: fork.session });
    const warnings = await it.events('session/warned', fork.session);
    expect(warnings).toMatchObject([{ data: { text: expect.stringContaining('No port is published') } }]);

    const run = (value) => it.cli(['run', ...it.flags, '--sandbox', 'workspace-write', '--publish', value, 'Go.']);
    expect(await run(String(taken))).toMatchObject({ code: 2, stderr: expect.stringContaining(String(taken)) });
    expect(await run('70000')).toMatchObject({ code: 2, stderr: expect.stringContaining('a port, from 1 to 65535') });
  });
});
