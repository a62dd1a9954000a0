import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT, startNode } from '../../support/rig.js';

/** A plugin's worth of tools. Each refund adds a line to a file, so that a test can count them across processes. */
const TOOLS = `
import { appendFileSync } from 'node:fs';
import { defineTool, z } from '${pathToFileURL(join(ROOT, 'dist/index.js'))}';

const tool = (name, traits) => defineTool({
  name,
  description: 'Pay an order back.',
  input: z.object({ order: z.string(), cents: z.int().default(5000) }),
  needsApproval: ({ cents }) => cents > 1000,
  ...traits,
  run({ order }) {
    appendFileSync('refunds', order + '\\n');
    if (process.env.DIE_AT === 'run') process.kill(process.pid, 'SIGKILL');
    return 'Paid ' + order;
  },
});
export const tools = [tool('refund'), tool('refund_fast', { parallel: true })];
`;

/** Calls one method of the runtime, prints what it gives, and exits. With DIE_AT, it is killed at an event of that type. */
const PROGRAM = `
import { createRuntime } from '${pathToFileURL(join(ROOT, 'dist/index.js'))}';
import { tools } from './tools.mjs';

const [method, first, options] = JSON.parse(process.argv[2]);
const onEvent = ({ type }) => type === process.env.DIE_AT && process.kill(process.pid, 'SIGKILL');
const runtime = await createRuntime();
console.log(JSON.stringify(await runtime[method](first, { ...options, tools, onEvent })));
await runtime.dispose();
`;

export const refund = (order, rest = {}, name = 'refund') => ({ name, arguments: { order, ...rest } });

/** Adds a shop's program to a rig. Each `ask` and `resume` is a process of its own. */
export function withShop(it) {
  writeFileSync(join(it.home, 'tools.mjs'), TOOLS);
  writeFileSync(join(it.home, 'shop.mjs'), PROGRAM);
  const start = (call, env) =>
    startNode([join(it.home, 'shop.mjs'), JSON.stringify(call)], { cwd: it.cwd, env: { ...it.env, ...env } }).done;

  async function resultOf(call, env) {
    const { code, stderr, json } = await start(call, env);
    if (code !== 0 && !env?.DIE_AT) throw new Error(stderr);
    return code === 0 ? json() : 'killed';
  }

  const file = join(it.cwd, 'refunds');
  return {
    ...it,
    ask: (options = {}, env = {}) =>
      resultOf(['run', 'Refund.', { ...it.settings, preset: 'bare', waitForApproval: true, ...options }], env),
    resume: (session, options = {}, env = {}) => resultOf(['resume', session, options], env),
    refunds: () => (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : []),
  };
}
