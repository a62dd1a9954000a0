import { type Context, Hono } from 'hono';
import * as z from 'zod';
import { plan, terms } from '../open-sessions/experiments/plan.js';
import type { OpenSessions } from '../open-sessions/open-sessions.js';
import { parseBody, parseParams, wholeNumber } from './input.js';

const requestOf = (context: Context) => parseParams(context, { session: z.string(), n: wholeNumber });

/** Makes the routes for `whatif` and `bisect`. */
export function experimentRoutes({ runtime, experiments }: OpenSessions): Hono {
  const routes = new Hono();

  routes.get('/sessions/:session/experiments', async (context) => {
    return context.json(await experiments.list(context.req.param('session')));
  });

  routes.get('/sessions/:session/requests/:n/parts', async (context) => {
    const { session, n } = requestOf(context);
    return context.json(await runtime.parts(session, n));
  });

  routes.post('/sessions/:session/requests/:n/forecast', async (context) => {
    return context.json(await experiments.forecast(requestOf(context), await parseBody(context, plan.shape)));
  });

  routes.post('/sessions/:session/requests/:n/experiments', async (context) => {
    return context.json({ session: await experiments.start(requestOf(context), await parseBody(context, plan.shape)) });
  });

  routes.get('/experiments/:id', async (context) => context.json(await experiments.read(context.req.param('id'))));

  routes.post('/experiments/:id/resume', async (context) => {
    const session = await experiments.resume(context.req.param('id'), await parseBody(context, terms.shape));
    return context.json({ session });
  });

  routes.post('/experiments/:id/stop', async (context) => {
    await experiments.stop(context.req.param('id'));
    return context.json({ ok: true });
  });
  return routes;
}
