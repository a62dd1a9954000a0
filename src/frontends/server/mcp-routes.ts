import { Hono } from 'hono';
import * as z from 'zod';
import type { OpenSessions } from '../open-sessions/open-sessions.js';
import { expandHome } from './folders.js';
import { parseBody, parseParams } from './input.js';

const cwd = z.string().optional();

/** Makes the routes below `/api/mcp`. */
export function mcpRoutes(sessions: OpenSessions): Hono {
  const routes = new Hono();
  const managerFor = (folder: string | undefined) =>
    sessions.defaults.mcpServers(folder ? { cwd: expandHome(folder) } : {});

  routes.get('/', async (context) => context.json(await managerFor(parseParams(context, { cwd }).cwd).list()));

  for (const answer of ['approve', 'decline'] as const) {
    routes.post(`/${answer}`, async (context) => {
      const body = await parseBody(context, { cwd, names: z.array(z.string()) });
      return context.json(await managerFor(body.cwd)[answer](body.names));
    });
  }
  return routes;
}
