import { Hono } from 'hono';
import { streamSSE } from 'hono/streaming';
import * as z from 'zod';
import { referencedBlobs } from '../../events/blobs.js';
import { type BlobRef, imagesOf } from '../../events/content.js';
import { toProblem, VerbatimError } from '../../events/errors.js';
import { settings } from '../../events/settings.js';
import type { Event } from '../../events/vocabulary.js';
import type { Runtime } from '../../runtime/interface.js';
import type { Feed } from '../open-sessions/feed.js';
import type { OpenSessions } from '../open-sessions/open-sessions.js';
import { fileRoutes } from './file-routes.js';
import { historyRoutes } from './history-routes.js';
import { parseBody, parseParams, pickedSettings, wholeNumber } from './input.js';
import { toRequestView } from './request-view.js';

const DEFAULT_EVENTS = 500;
const MAX_EVENTS = 2000;
const MAX_MATCHES = 100;
/** Of a long history, a page gets this many pieces from the end unless it asks for more. */
const DEFAULT_PIECES = 200;
const RECONNECT_MS = 500;

const PLAIN_TEXT = 'text/plain; charset=utf-8';
/** Every other blob is served as plain text, so that a browser never runs one. */
const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/** Each of these routes finds the session's full id in `context.var.id`. */
type SessionRoutes = Hono<{ Variables: { id: string } }>;

/** Makes the routes below `/api/sessions/<session>`. */
export function sessionRoutes(sessions: OpenSessions): SessionRoutes {
  const routes: SessionRoutes = new Hono();
  routes.use(async (context, next) => {
    context.set('id', await sessions.resolveId(context.req.param('session') ?? ''));
    await next();
  });

  addEventRoutes(routes, sessions.feed);
  addStreamRoute(routes, sessions);
  addReportRoutes(routes, sessions);
  addRequestRoutes(routes, sessions.runtime);
  addCommandRoutes(routes, sessions);
  routes.route('/', fileRoutes(sessions));
  routes.route('/', historyRoutes(sessions.runtime));
  return routes;
}

function addEventRoutes(routes: SessionRoutes, feed: Feed): void {
  routes.get('/events', async (context) => {
    const { after, limit = DEFAULT_EVENTS } = parseParams(context, {
      after: wholeNumber.optional(),
      limit: wholeNumber.pipe(z.int().min(1).max(MAX_EVENTS)).optional(),
    });
    return context.json(await feed.events(context.var.id, limit, after));
  });

  routes.get('/events/:seq/blobs/:sha256', async (context) => {
    const { seq, sha256 } = parseParams(context, { seq: wholeNumber.pipe(z.int().min(1)), sha256: z.string() });
    const [event] = await feed.events(context.var.id, 1, seq - 1);
    const ref = event && referencedBlobs(event).find((blob) => blob.sha256 === sha256);
    if (!ref) throw new VerbatimError('not_found', `Event ${seq} has no such content.`);

    const bytes = new Uint8Array(await feed.blob(context.var.id, ref));
    return context.body(bytes, 200, { 'content-type': blobContentType(event, ref) });
  });
}

function blobContentType(event: Event, ref: BlobRef): string {
  if (event.type !== 'tool/result' && event.type !== 'inbox/added') return PLAIN_TEXT;

  const image = imagesOf(event.data.content).find(({ blob }) => blob === ref);
  return image && IMAGE_TYPES.includes(image.mediaType) ? image.mediaType : PLAIN_TEXT;
}

function addStreamRoute(routes: SessionRoutes, sessions: OpenSessions): void {
  routes.get('/stream', (context) => {
    const { after = 0 } = parseParams(context, { after: wholeNumber.optional() });
    const lastEventId = wholeNumber.safeParse(context.req.header('last-event-id')).data;

    return streamSSE(context, async (stream) => {
      const connection = new AbortController();
      stream.onAbort(() => connection.abort());

      try {
        for await (const update of sessions.feed.follow(context.var.id, lastEventId ?? after, connection.signal)) {
          const id = update.events.at(-1)?.seq.toString();
          await stream.writeSSE({ data: JSON.stringify(update), id, retry: RECONNECT_MS });
        }
      } catch (error) {
        await stream.writeSSE({ event: 'fault', data: sessions.mask(JSON.stringify(toProblem(error))) });
      }
    });
  });
}

function addReportRoutes(routes: SessionRoutes, sessions: OpenSessions): void {
  const { runtime, overviews, work } = sessions;
  routes.get('/work', async (context) => context.json(await work.read(context.var.id)));
  routes.get('/totals', async (context) => context.json(await overviews.totals(context.var.id)));
  routes.get('/overview', async (context) => context.json(await overviews.read(context.var.id)));
  routes.get('/cache', async (context) => context.json(await overviews.cacheReport(context.var.id)));
  routes.get('/tree', async (context) => context.json(await runtime.tree(context.var.id)));

  routes.get('/export', async (context) => {
    const options = parseParams(context, { format: z.enum(['jsonl', 'markdown']).optional() });
    return context.body(await runtime.export(context.var.id, options), 200, { 'content-type': PLAIN_TEXT });
  });

  routes.get('/why', async (context) => {
    const { matches, files } = await runtime.why(context.var.id, context.req.query('text') ?? '', { ignoreCase: true });
    const agents = await sessions.listDescendants(context.var.id);
    return context.json({ count: matches.length, matches: matches.slice(0, MAX_MATCHES), agents, files });
  });
}

function addRequestRoutes(routes: SessionRoutes, runtime: Runtime): void {
  routes.get('/requests/:n', async (context) => {
    const { n, pieces = DEFAULT_PIECES } = parseParams(context, { n: wholeNumber, pieces: wholeNumber.optional() });
    const request = await runtime.request(context.var.id, n);
    return context.json(toRequestView(request, pieces));
  });

  routes.get('/requests/:n/raw', async (context) => {
    const { n } = parseParams(context, { n: wholeNumber });
    const { body } = await runtime.request(context.var.id, n);
    return context.body(new Uint8Array(body), 200, { 'content-type': PLAIN_TEXT });
  });
}

function addCommandRoutes(routes: SessionRoutes, sessions: OpenSessions): void {
  /** Adds `POST /<name>`, which answers with the command's result, or with `{ ok: true }` if it has none. */
  function addCommand<Shape extends z.ZodRawShape>(
    name: string,
    shape: Shape,
    run: (id: string, input: z.output<z.ZodObject<Shape, z.core.$strict>>) => Promise<unknown>,
  ): void {
    routes.post(`/${name}`, async (context) => {
      const result = await run(context.var.id, await parseBody(context, shape));
      return context.json(result ?? { ok: true });
    });
  }

  addCommand('withdraw', { seq: z.int().positive() }, (id, { seq }) => sessions.withdrawMessage(id, seq));
  addCommand('shell', { command: z.string() }, (id, { command }) => sessions.runShell(id, command));
  addCommand('stop-job', { job: z.string() }, (id, { job }) => sessions.stopJob(id, job));
  addCommand('stop', {}, (id) => sessions.stop(id));
  addCommand('compact', { focus: z.string().optional() }, (id, { focus }) => sessions.compact(id, focus));
  addCommand('open', {}, async (id) => {
    await sessions.acquire(id);
  });
  addCommand('rename', { title: z.string() }, (id, { title }) => sessions.runtime.rename(id, title));
  addCommand('remove', {}, (id) => sessions.remove(id));
  addCommand('release', {}, (id) => sessions.release(id));
  addCommand('fork', { at: z.int().positive().optional() }, (id, options) => sessions.runtime.fork(id, options));
  addCommand('configure', { ...pickedSettings, publish: settings.shape.publish }, (id, change) =>
    sessions.configure(id, change),
  );
}
