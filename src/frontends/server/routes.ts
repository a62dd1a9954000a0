import { existsSync } from 'node:fs';
import { Hono } from 'hono';
import * as z from 'zod';
import type { OpenSessions } from '../open-sessions/open-sessions.js';
import type { ConfigChoice } from '../preferences/preferences.js';
import { experimentRoutes } from './experiment-routes.js';
import { completeFolder, expandHome } from './folders.js';
import { parseBody, parseParams } from './input.js';
import { mcpRoutes } from './mcp-routes.js';
import { messageRoutes } from './message-routes.js';
import { sessionRoutes } from './session-routes.js';
import { suggestionRoutes } from './suggestion-routes.js';
import { usageRoutes } from './usage-routes.js';

const optionalText = z.string().optional();

/** Makes the routes below `/api`. */
export function apiRoutes(sessions: OpenSessions): Hono {
  const routes = new Hono();

  routes.get('/sessions', async (context) => {
    const filter = parseParams(context, { search: optionalText, allWords: z.stringbool().optional() });
    return context.json(await sessions.runtime.sessions(filter));
  });

  routes.route('/sessions', messageRoutes(sessions));
  routes.route('/suggestions', suggestionRoutes(sessions));
  routes.route('/sessions/:session', sessionRoutes(sessions));
  routes.route('/', experimentRoutes(sessions));
  addQuestionRoutes(routes, sessions);
  addSettingsRoutes(routes, sessions);
  routes.route('/usage', usageRoutes(sessions.runtime));
  routes.route('/mcp', mcpRoutes(sessions));
  return routes;
}

/** An empty folder is left out, so that it does not replace the default. */
const workspaceOption = (cwd: string | undefined) => (cwd ? { cwd: expandHome(cwd) } : {});

/** A session keeps its own layers of the config, whatever the flags of this launch say. */
async function configOf(sessions: OpenSessions, reference: string): Promise<ConfigChoice> {
  const { settings } = await sessions.overviews.totals(await sessions.resolveId(reference));
  if (!settings || !(settings.ssh || existsSync(settings.cwd))) return {};

  const { cwd, ssh, preset, profile, patch } = settings;
  return { cwd, ssh, preset, profile, patch };
}

function addQuestionRoutes(routes: Hono, sessions: OpenSessions): void {
  const { questions } = sessions;
  routes.get('/asks', (context) => context.json(questions.waitingSessions));

  routes.post('/asks/:id', async (context) => {
    const { answer, reason } = await parseBody(context, { answer: z.string(), reason: optionalText });
    questions.answer(context.req.param('id'), answer, reason);
    return context.json({ ok: true });
  });

  routes.post('/approvals/:id', async (context) => {
    const shape = { answer: z.enum(['once', 'session', 'refuse']), reason: optionalText };
    const { answer, reason } = await parseBody(context, shape);
    await sessions.answerWaiting(context.req.param('id'), answer === 'refuse' && reason ? { answer, reason } : answer);
    return context.json({ ok: true });
  });
}

function addSettingsRoutes(routes: Hono, sessions: OpenSessions): void {
  const { preferences } = sessions;

  routes.get('/choices', async (context) => {
    const { session, cwd, preset } = parseParams(context, {
      session: optionalText,
      cwd: optionalText,
      preset: optionalText,
    });
    const chosen = session ? await configOf(sessions, session) : { ...workspaceOption(cwd), ...(preset && { preset }) };
    return context.json(await preferences.choices(chosen));
  });

  routes.get('/folders', async (context) => context.json(await completeFolder(context.req.query('path') ?? '')));

  routes.get('/plugins', async (context) => {
    const { cwd, ...chosen } = parseParams(context, { preset: optionalText, cwd: optionalText });
    return context.json(await sessions.defaults.plugins({ ...chosen, ...workspaceOption(cwd) }));
  });

  routes.get('/providers/:name/models', async (context) => {
    const name = context.req.param('name');
    const { session } = parseParams(context, { session: optionalText });
    const settings = session ? await sessions.defaults.ownSettings(await sessions.resolveId(session)) : undefined;
    const models = await preferences.offeredModels(name, settings);
    return context.json(models.map(({ id }) => `${name}/${id}`));
  });

  routes.post('/providers/:name', async (context) => {
    const change = await parseBody(context, {
      key: optionalText,
      baseUrl: optionalText,
      endpoint: optionalText,
      protocol: optionalText,
    });
    await preferences.setProvider(context.req.param('name'), change);
    return context.json({ ok: true });
  });

  routes.post('/providers/:name/remove', async (context) => {
    await sessions.removeProvider(context.req.param('name'));
    return context.json({ ok: true });
  });

  routes.post('/model', async (context) => {
    const { model } = await parseBody(context, { model: z.string() });
    await preferences.setModel(model);
    return context.json({ ok: true });
  });
}
