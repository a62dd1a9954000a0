import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { lacking } from './needs.js';
import { freePort } from './ports.js';
import { PASSWORD, query, SERVER_USER } from './postgres.js';
import { scratch } from './scratch.js';

const PGBOUNCER = process.env.PGBOUNCER ?? '/usr/sbin/pgbouncer';

/** Puts PgBouncer before a cluster, in transaction mode. Its other settings only say where it listens and who logs in. */
export async function pooler(test, cluster) {
  if (!existsSync(PGBOUNCER)) lacking(test, 'PgBouncer is not installed, and PGBOUNCER names no program.');
  const port = await freePort();
  const folder = scratch({
    'users.txt': `"tester" "${PASSWORD}"\n`,
    'pgbouncer.ini': [
      '[databases]',
      `* = host=127.0.0.1 port=${cluster.port}`,
      '[pgbouncer]',
      'pool_mode = transaction',
      'listen_addr = 127.0.0.1',
      `listen_port = ${port}`,
      'unix_socket_dir =',
      'auth_file = users.txt',
    ].join('\n'),
  });
  chmodSync(folder, 0o755);
  const through = (url) => url.replace(`:${cluster.port}/`, `:${port}/`);

  let child;
  async function start() {
    child = spawn(PGBOUNCER, ['pgbouncer.ini'], { ...SERVER_USER, cwd: folder, env: {}, stdio: 'ignore' });
    await expect.poll(() => query(through(cluster.urlOf('postgres')), 'select 1')).toHaveLength(1);
  }
  async function kill() {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  }
  onTestFinished(kill);
  await start();
  return { start, kill, through };
}
