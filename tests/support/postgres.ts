import { execFileSync } from 'node:child_process';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { freePort } from './ports.js';

const DEBIAN = '/usr/lib/postgresql';
const NOBODY = 65_534;
/** PostgreSQL and PgBouncer refuse to run as root. */
export const SERVER_USER = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
export const PASSWORD = 'dummy/pass@word1';
export const NO_POSTGRES = 'PostgreSQL is not installed, and POSTGRES_BIN names no folder with its programs.';

export const POSTGRES_BIN = [
  process.env.POSTGRES_BIN,
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN) : []).map((version) => join(DEBIAN, version, 'bin')),
].find((folder) => folder && existsSync(join(folder, 'initdb')));

export async function query(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** Counts the connections that Verbatim has to a database, or only those that wait for a lock. */
export async function countConnections(url, { isWaiting = false } = {}) {
  const rows = await query(
    url,
    "select wait_event_type from pg_stat_activity where application_name = 'verbatim' and datname = current_database()",
  );
  return rows.filter((row) => !isWaiting || row.wait_event_type === 'Lock').length;
}

/** A throwaway cluster on loopback, which asks for a password. */
export async function startCluster(settings = '-c fsync=off') {
  const [folder, port] = [mkdtempSync(join(tmpdir(), 'verbatim-pg-')), await freePort()];
  if (SERVER_USER.uid) chownSync(folder, NOBODY, NOBODY);
  const run = (program, ...args) =>
    execFileSync(join(POSTGRES_BIN, program), ['-D', 'data', ...args], {
      ...SERVER_USER,
      cwd: folder,
      env: { PATH: '/usr/bin:/bin', LC_ALL: 'C' },
    });
  writeFileSync(join(folder, 'password'), PASSWORD, { mode: 0o644 });
  run('initdb', '-U', 'tester', '--pwfile=password', '--auth=scram-sha-256', '--encoding=UTF8', '--no-sync');
  const start = () => run('pg_ctl', 'start', '-w', '-l', 'log', '-o', `-h 127.0.0.1 -p ${port} -k '' ${settings}`);
  const crash = () => run('pg_ctl', 'stop', '-w', '-m', 'immediate');
  start();
  const urlOf = (database) => `postgres://tester:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/${database}`;
  let count = 0;
  return {
    port,
    urlOf,
    start,
    crash,
    async database(options = '') {
      const name = `store${++count}`;
      await query(urlOf('postgres'), `create database ${name} ${options}`);
      return urlOf(name);
    },
    remove() {
      if (existsSync(join(folder, 'data/postmaster.pid'))) crash();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
