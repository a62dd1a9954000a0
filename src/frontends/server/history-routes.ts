import { Hono } from 'hono';
import { compactedMessages } from '../../projections/questions/compaction.js';
import { previousStep } from '../../projections/selectors/previous-step.js';
import type { Runtime } from '../../runtime/interface.js';
import { parseParams, wholeNumber } from './input.js';

/** How a request differs from the step `from`. Without such a step there is nothing to compare. */
export type RequestChanges = { from: null } | ({ from: number } & Awaited<ReturnType<Runtime['diff']>>);

/** Makes the routes of a session that say how its context has changed. */
export function historyRoutes(runtime: Runtime) {
  const routes = new Hono<{ Variables: { id: string } }>();

  routes.get('/context', async (context) => context.json(await runtime.pictures().session(context.var.id)));

  routes.get('/requests/:n/diff', async (context) => {
    const { n } = parseParams(context, { n: wholeNumber });
    const from = previousStep(await runtime.log(context.var.id), n);
    return context.json(from ? { from, ...(await runtime.diff(context.var.id, from, n)) } : { from: null });
  });

  routes.get('/compactions/:seq', async (context) => {
    const { seq } = parseParams(context, { seq: wholeNumber });
    return context.json(compactedMessages(await runtime.log(context.var.id), seq));
  });
  return routes;
}
