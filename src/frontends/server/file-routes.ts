import { Hono } from 'hono';
import * as z from 'zod';
import type { OpenSessions } from '../open-sessions/open-sessions.js';
import { parseBody, parseParams, wholeNumber } from './input.js';

const range = { from: wholeNumber.optional(), to: wholeNumber.optional() };

/** Makes the routes for the history of a session's files. They find the session's full id in `context.var.id`. */
export function fileRoutes({ runtime, fileChanges, rewinds }: OpenSessions) {
  const routes = new Hono<{ Variables: { id: string } }>();

  routes.get('/changes', async (context) => {
    return context.json(await fileChanges.read(context.var.id, parseParams(context, range)));
  });

  routes.get('/changes/patch', async (context) => {
    const { patch } = await runtime.patch(context.var.id, parseParams(context, range));
    return context.body(new Uint8Array(patch), 200, { 'content-type': 'text/plain; charset=utf-8' });
  });

  routes.get('/changes/turn/:end', async (context) => {
    const { end } = parseParams(context, { end: wholeNumber });
    return context.json(await fileChanges.turnTotal(context.var.id, end));
  });

  routes.get('/changes/call/:seq', async (context) => {
    const { seq } = parseParams(context, { seq: wholeNumber.pipe(z.int().min(1)) });
    return context.json(await fileChanges.ofCall(context.var.id, seq));
  });

  routes.get('/prompts', async (context) => context.json(await rewinds.prompts(context.var.id)));

  // This is no GET, because a plan first logs what has changed from outside.
  routes.post('/rewind/:prompt/plan', async (context) => {
    const { prompt } = parseParams(context, { prompt: wholeNumber });
    return context.json(await rewinds.plan(context.var.id, prompt));
  });

  routes.post('/rewind/:prompt', async (context) => {
    const { prompt } = parseParams(context, { prompt: wholeNumber });
    const target = z.enum(['both', 'files', 'conversation']);
    const choice = await parseBody(context, { target, discard: z.array(z.string()).optional() });
    return context.json(await rewinds.apply(context.var.id, { prompt, ...choice }));
  });

  routes.get('/redo', async (context) => context.json({ isPossible: await rewinds.canRedo(context.var.id) }));
  routes.post('/redo', async (context) => context.json(await rewinds.redo(context.var.id)));
  return routes;
}
