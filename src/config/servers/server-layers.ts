import { basename } from 'node:path';
import type { Environment } from '../../platform/files/home.js';
import { isMcpRow } from '../../plugins/mcp/names.js';
import type { McpServers } from '../../plugins/mcp/servers.js';
import type { FileTracker } from '../layers/file-tracker.js';
import { type Change, type Layer, layerFromConfig } from '../layers/layer.js';
import { type ProjectTrust, trustAdvice } from '../layers/project.js';
import { answersPath } from './answers.js';
import { readOtherLists } from './other-lists.js';
import { type ListedServer, listOrigin, type ServerList } from './server-list.js';
import { type SurveyedServer, surveyServers } from './survey.js';
import { switchedOffLayer } from './switched-off.js';

/** All that is known of a config's MCP servers. */
export interface ServerSurvey {
  servers: SurveyedServer[];
  /** The other programs' lists, also those that are broken or not trusted. */
  lists: ServerList[];
}

/** The last layer of a config with MCP servers. It disables those that must not start. */
interface SurveyLayer extends Layer {
  survey: ServerSurvey;
}

interface ServerSources extends ProjectTrust {
  env: Environment;
  otherSetups: boolean;
}

/**
 * Puts the servers of other programs before these layers, so that Verbatim's own entries win. A server whose entry is
 * wrong, or which lacks the user's yes, is disabled with a notice, and the others start.
 */
export async function withServers(own: Layer[], sources: ServerSources, tracker: FileTracker): Promise<Layer[]> {
  const { env, cwd = '.', otherSetups } = sources;
  const lists = otherSetups ? await readOtherLists(env, sources) : [];
  const hasOwnServers = own.some(({ changes }) => changes.some(({ id }) => isMcpRow(id)));
  if (lists.length === 0 && !hasOwnServers) return own;

  const usable = lists.filter(({ access, servers }) => access !== 'untrusted' && servers.length > 0);
  for (const { access, file } of usable) {
    if (access === 'ask') tracker.watch(answersPath(env));
    else tracker.use(file);
  }

  const ownLayers = otherSetups ? await withClaudeChoices(own, lists, env) : own;
  const layers = [...usable.map(layerFromList), ...ownLayers];
  const servers = surveyServers(layers, usable, env);
  tracker.notices.push(...lists.flatMap((list) => listNotices(list, cwd)), ...serverNotices(servers));
  return [...layers, surveyLayer({ servers, lists })];
}

/** Follows each `.mcp.json` with what the user has made of its servers in Claude Code: turned down, or replaced. */
async function withClaudeChoices(layers: Layer[], lists: ServerList[], env: Environment): Promise<Layer[]> {
  const projectLists = lists.filter(({ project }) => project !== undefined);
  const result: Layer[] = [];
  for (const layer of layers) {
    result.push(layer);
    if (basename(layer.file ?? '') !== '.mcp.json') continue;

    const isInLayer = ({ name }: ListedServer) => Object.hasOwn(layer.value.mcpServers ?? {}, name);
    const replacements = projectLists.map((list) =>
      layerFromList({ ...list, servers: list.servers.filter(isInLayer) }),
    );
    result.push(await switchedOffLayer(layer, lists, env), ...replacements);
  }
  return result;
}

/** Gives what `withServers` found when it made these layers. */
export function findSurvey(layers: Layer[]): ServerSurvey {
  return layers.find((layer): layer is SurveyLayer => 'survey' in layer)?.survey ?? { servers: [], lists: [] };
}

/** An entry with no command or URL would change an earlier server, whose yes was not given for that. */
export function isTaken({ access }: ServerList, { entry }: ListedServer): boolean {
  return access === 'trusted' || Boolean(entry.command || entry.url);
}

function layerFromList(list: ServerList): Layer {
  const entries = list.servers.filter((server) => isTaken(list, server)).map(({ name, entry }) => [name, entry]);
  const mcpServers: McpServers = Object.fromEntries(entries);
  return { ...layerFromConfig(listOrigin(list), { mcpServers }), file: list.file };
}

function surveyLayer(survey: ServerSurvey): SurveyLayer {
  const heldBack = survey.servers.filter(({ state, row }) => state !== 'enabled' && !row.disabledAt);
  const changes = heldBack.map(({ row, state }): Change => {
    return { verb: 'disable', id: row.id, origin: `${row.origin} (${state})` };
  });
  return { ...layerFromConfig('The MCP servers', {}), changes, survey };
}

function listNotices(list: ServerList, cwd: string): string[] {
  const { file, fault, access, servers } = list;
  if (fault) return [`${fault} Its MCP servers are left out.`];
  if (access === 'untrusted' && servers.length > 0) {
    return [`The MCP servers in ${file} are ignored, because they could run code. ${trustAdvice(cwd)}`];
  }
  const incomplete = servers.filter((server) => !isTaken(list, server) && !server.entry.disabled);
  return incomplete.map(({ name }) => leftOut(name, `${listOrigin(list)}: expected either a command or a url`));
}

function serverNotices(servers: SurveyedServer[]): string[] {
  const invalid = servers.filter(({ state }) => state === 'invalid');
  const notices = invalid.map(({ name, problem }) => leftOut(name, problem));

  const waiting = servers.filter(({ state }) => state === 'unapproved');
  if (waiting.length === 0) return notices;
  const names = waiting.map(({ name, list }) => `${name} (${list?.program})`).join(', ');
  const advice = 'See them with "verbatim mcp list", and answer with "verbatim mcp approve" or "verbatim mcp decline".';
  return [...notices, `These MCP servers do not start until you say yes: ${names}. ${advice}`];
}

function leftOut(name: string, problem: string | undefined): string {
  return `The MCP server ${name} is left out: ${problem}.`;
}
