// Has a release write a PostgreSQL store, and dumps it: npx tsx scripts/record-postgres-store.ts <name> <a built checkout>
// A released one is never recorded again.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Move, startScriptedModel } from '../src/testing/scripted-model.js';
import { png } from '../tests/support/images.js';
import { NO_POSTGRES, POSTGRES_BIN, startCluster } from '../tests/support/postgres.js';

const [name, checkout] = process.argv.slice(2);
if (!name || !checkout) throw new Error('Give the name of the store, and a built checkout of the release.');
if (!POSTGRES_BIN) throw new Error(NO_POSTGRES);
const golden = join('fixtures/postgres-stores', name);
mkdirSync(golden);

const release: typeof import('../src/index.js') = await import(pathToFileURL(resolve(checkout, 'dist/index.js')).href);
const cluster = await startCluster();
const home = mkdtempSync(join(tmpdir(), 'golden-'));
process.once('exit', () => {
  cluster.remove();
  rmSync(home, { recursive: true });
});
const url = await cluster.database();
const env = { VERBATIM_STORE: url, VERBATIM_SANDBOX: 'off', HOME: home, VERBATIM_HOME: home, LOCAL_API_KEY: 'dummy' };

const moves: Move[] = [];
const server = await startScriptedModel(() => moves.shift() ?? { text: 'Done.' });
// The address is in the config and not in the sessions, so that a later worker can bring its own.
const config = {
  providers: { local: { baseUrl: server.baseUrl } },
  models: { 'local/scripted': { price: { input: 1, output: 4 } } },
};
writeFileSync(join(home, 'config.yaml'), JSON.stringify(config));
const settings = { model: 'local/scripted', cwd: '/' };

const runtime = await release.createRuntime({
  env,
  config,
  without: ['agents-md', ...['bash', 'job', 'read', 'write', 'edit', 'glob', 'grep'].map((tool) => `tool-${tool}`)],
});
const { session } = await runtime.run('A picture, é.', { ...settings, attach: [png(1, 1)] });
moves.push({ calls: [{ name: 'delegate', arguments: { task: 'Report.' } }] });
await runtime.run('A child.', { resume: session });
await runtime.send(session, 'Mail that waits.', { kind: 'context' });

// Only the start of this one stays, for its fork.
const removed = (await runtime.run('A session to remove.', settings)).session;
await runtime.run('Its fork.', { resume: (await runtime.fork(removed)).session });
await runtime.rm(removed);

const enqueue = ['enqueue', '--model', settings.model, 'A task that waits for a worker.'];
execFileSync(process.execPath, [resolve(checkout, 'dist/cli/main.cjs'), ...enqueue], { cwd: '/', env });

const sessions = [];
for (const line of await runtime.sessions()) sessions.push({ ...line, events: (await runtime.log(line.id)).length });
const expected = { sessions, total: (await runtime.cost()).total };
await Promise.all([runtime.dispose(), server.close()]);

const dump = execFileSync(join(POSTGRES_BIN, 'pg_dump'), ['--inserts', '--no-owner', url], { encoding: 'utf8' });
// Without its comments and psql's own commands, any client can run the dump.
const statements = dump.split('\n').filter((line) => !/^(--|\\|$)/.test(line));
writeFileSync(join(golden, 'store.sql'), `${statements.join('\n')}\n`);
writeFileSync(join(golden, 'expected.json'), `${JSON.stringify(expected, null, 2)}\n`);
writeFileSync(join(golden, 'received.jsonl'), server.received.map(({ body }) => `${body}\n`).join(''));
