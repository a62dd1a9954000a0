import { pooler } from './pgbouncer.js';
import { rig } from './rig.js';
import { cluster } from './stores.js';

/** A rig on a PostgreSQL of its own. `script` is given a request's user texts, and how many replies it holds. */
export async function fleet(test, script, files, { isPooled = false } = {}) {
  const server = await cluster(test);
  const it = await rig(({ messages }) => {
    const said = messages.flatMap(({ role, content }) => (role === 'user' ? JSON.stringify(content) : [])).join();
    return script(said, messages.filter(({ role }) => role === 'assistant').length);
  }, files);
  const url = await server.database();
  const pool = isPooled ? await pooler(test, server) : undefined;
  it.env.VERBATIM_STORE = pool?.through(url) ?? url;
  const runtime = await it.boot();
  function worker(concurrency = 2) {
    // A stopped member of our own process group could draw a SIGHUP on it.
    const started = it.start(['worker', '--concurrency', String(concurrency)], { detached: true });
    let said = '';
    started.child.stderr.on('data', (chunk) => (said += chunk));
    return { ...started, said: () => said };
  }
  const enqueue = async (...args) => (await it.cli(['enqueue', '--json', ...args])).json();
  const endings = async (session) =>
    (await runtime.log(session)).flatMap(({ type, data }) => (type === 'turn/ended' ? data.status : []));
  return { ...it, server, pool, url, runtime, worker, enqueue, endings };
}

export const bash = (command) => ({ calls: [{ name: 'bash', arguments: { command } }] });
