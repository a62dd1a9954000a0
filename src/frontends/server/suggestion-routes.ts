import { type Context, Hono } from 'hono';
import * as z from 'zod';
import type { OpenSessions } from '../open-sessions/open-sessions.js';
import { PathSearch } from '../views/prompt/path-search.js';
import { expandHome } from './folders.js';
import { parseParams } from './input.js';

const MAX_PATHS = 8;
/** One listing serves the letters that are typed in this time. After it, new files are found too. */
const LISTING_LIFETIME_MS = 5000;

const optionalText = z.string().optional();

/** Where a message is being written: in a session, or for a new one in a workspace. */
const readPlace = (context: Context) =>
  parseParams(context, { session: optionalText, cwd: optionalText, preset: optionalText });

/** Makes the routes below `/api/suggestions`, which complete `/commands` and `@paths`. */
export function suggestionRoutes(sessions: OpenSessions): Hono {
  const routes = new Hono();
  const searches = new Map<string, Promise<PathSearch>>();

  async function findWorkspace({ session, cwd, preset }: ReturnType<typeof readPlace>) {
    if (session) return sessions.workspaceOf(await sessions.resolveId(session));
    return sessions.defaults.previewWorkspace({ ...(cwd && { cwd: expandHome(cwd) }), ...(preset && { preset }) });
  }

  function searchIn(place: ReturnType<typeof readPlace>): Promise<PathSearch> {
    const key = JSON.stringify(place);
    const known = searches.get(key);
    if (known) return known;

    const search = findWorkspace(place)
      .then(async (workspace) => new PathSearch(await workspace.files(new AbortController().signal)))
      .finally(() => setTimeout(() => searches.delete(key), LISTING_LIFETIME_MS).unref());
    searches.set(key, search);
    return search;
  }

  routes.get('/commands', async (context) => {
    const commands = await (await findWorkspace(readPlace(context))).commands();
    return context.json(commands.map(({ name, usage, description }) => ({ name, usage, description })));
  });

  routes.get('/paths', async (context) => {
    const search = await searchIn(readPlace(context));
    return context.json(search.find(context.req.query('typed') ?? '', MAX_PATHS));
  });
  return routes;
}
