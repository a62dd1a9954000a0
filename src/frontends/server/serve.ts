import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createAdaptorServer } from '@hono/node-server';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { nanoid } from 'nanoid';
import { toProblem } from '../../events/errors.js';
import { listenOnLoopback } from '../../platform/listen.js';
import { builtFile } from '../../platform/package-files.js';
import type { OpenSessions } from '../open-sessions/open-sessions.js';
import { errorBody, hasToken, matchesSecret, requireSameOrigin, requireToken } from './guard.js';
import { apiRoutes } from './routes.js';

/** A body this large holds the largest prompt, with room for its escapes. */
const MAX_BODY_MIB = 16;
/** A session that has been idle for this long is closed, so that another process can take it. */
const IDLE_MS = 30 * 60_000;
const IDLE_CHECK_MS = 60_000;
const SECRET_LENGTH = 32;

/** The files that are served without the token, with their media types. */
const STATIC_FILES = { 'app.js': 'text/javascript', 'app.css': 'text/css', 'icon.svg': 'image/svg+xml' };

interface WebServer {
  /** The address of the web app, with the token. */
  url: string;
  /** An address that redirects to `url` once. A browser is given this one, as other users can read its arguments. */
  launchUrl: string;
  close(): Promise<void>;
}

/** Serves the web app and its API on loopback. Port 0 takes any free port. */
export async function serve(sessions: OpenSessions, port: number): Promise<WebServer> {
  const token = nanoid(SECRET_LENGTH);
  const launchCode = nanoid(SECRET_LENGTH);
  const app = new Hono();
  const server = createAdaptorServer({ fetch: app.fetch, overrideGlobalObjects: false }) as Server;
  const currentPort = () => (server.address() as AddressInfo | null)?.port ?? port;

  app.use(requireSameOrigin(currentPort));
  addApi(app, sessions, token);
  addPages(app, token, launchCode);
  app.onError((error, context) => {
    const { code, message } = toProblem(error);
    return context.json(errorBody(code, sessions.mask(message)), httpStatus(code));
  });

  await listenOnLoopback(server, port);
  const idleCheck = setInterval(() => sessions.releaseIdle(IDLE_MS).catch(() => {}), IDLE_CHECK_MS);

  const origin = `http://127.0.0.1:${currentPort()}`;
  return {
    url: `${origin}/?token=${token}`,
    launchUrl: `${origin}/?launch=${launchCode}`,
    async close() {
      clearInterval(idleCheck);
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

function addApi(app: Hono, sessions: OpenSessions, token: string): void {
  const limitBody = bodyLimit({
    maxSize: MAX_BODY_MIB * 2 ** 20,
    onError: (context) => context.json(errorBody('usage', `The request is larger than ${MAX_BODY_MIB} MiB.`), 413),
  });

  app.use('/api/*', requireToken(token), limitBody);
  app.route('/api', apiRoutes(sessions));
  app.all('/api/*', (context) => context.json(errorBody('not_found', 'There is no such route.'), 404));
}

function addPages(app: Hono, token: string, launchCode: string): void {
  for (const [name, mediaType] of Object.entries(STATIC_FILES)) {
    app.get(`/${name}`, async (context) => {
      return context.body(await readAppFile(name), 200, { 'content-type': `${mediaType}; charset=utf-8` });
    });
  }

  let isLaunchCodeUsed = false;
  app.get('*', async (context) => {
    if (!isLaunchCodeUsed && matchesSecret(context.req.query('launch'), launchCode)) {
      isLaunchCodeUsed = true;
      return context.redirect(`/?token=${token}`, 303);
    }
    // A refusal carries the page too, which holds no data. A browser that has stored the token goes on from there.
    return context.html(await readAppFile('index.html'), hasToken(context, token) ? 200 : 401);
  });
}

const readAppFile = (name: string) => readFile(builtFile(`web/${name}`), 'utf8');

function httpStatus(errorCode: string): 400 | 404 | 409 | 500 {
  switch (errorCode) {
    case 'not_found':
      return 404;
    case 'session_in_use':
    case 'already_answered':
      return 409;
    case 'internal':
    case 'store_unavailable':
    case 'store_failed':
    case 'damaged_log':
      return 500;
    default:
      return 400;
  }
}
