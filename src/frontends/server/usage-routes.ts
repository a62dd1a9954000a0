import { Hono } from 'hono';
import * as z from 'zod';
import type { Runtime } from '../../runtime/interface.js';
import { parseParams } from './input.js';

/** Makes the routes below `/api/usage`. They are apart because each takes longer than the one before it. */
export function usageRoutes(runtime: Runtime): Hono {
  const routes = new Hono();
  const period = { since: z.iso.datetime({ precision: 3 }).optional() };

  routes.get('/', async (context) => {
    const { since, timeZone } = parseParams(context, { ...period, timeZone: z.string().optional() });
    return context.json(await runtime.pictures().usage(since, timeZone, { withTags: true }));
  });

  routes.get('/causes', async (context) => {
    return context.json(await runtime.pictures().causes(parseParams(context, period).since));
  });

  routes.get('/profile', async (context) => {
    return context.json(await runtime.pictures().profile(parseParams(context, period).since));
  });
  return routes;
}
