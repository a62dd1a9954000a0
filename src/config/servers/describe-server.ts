import { messageOf } from '../../events/errors.js';
import type { Environment } from '../../platform/files/home.js';
import { shellQuote } from '../../platform/quote.js';
import type { Secrets } from '../../platform/secrets.js';
import { loginPath, readLogin } from '../../plugins/mcp/oauth/logins.js';
import { expandVariables, type McpServer } from '../../plugins/mcp/servers.js';
import { maskConfig } from '../report/masking.js';
import type { McpServerState, SurveyedServer } from './survey.js';

const PLAIN_WORD = /^[\w@%+=:,./-]+$/;

/** One MCP server as it is shown to people and programs, without its secrets. */
export interface McpServerInfo {
  name: string;
  state: McpServerState;
  /** The command line or the URL. It is empty if the entry is too wrong to tell. */
  target: string;
  /** The names of the variables or headers that the entry sets. */
  sets: string[];
  /** Where the entry was written, such as a file and a line. */
  origin: string;
  /** The program whose list has the entry, unless that is Verbatim. */
  program: string | null;
  /** Whether the server starts only with the user's yes. */
  needsApproval: boolean;
  isLoggedIn: boolean;
  /** Why the server cannot start. */
  problem: string | null;
}

/** Describes a server from its entry alone. Nothing is started or contacted. */
export function describeServer(server: SurveyedServer, env: Environment, secrets: Secrets): McpServerInfo {
  const { name, state, row, entry = {}, list, fingerprint } = server;
  const { url, fault } = tryToExpand(entry, env);
  const info: McpServerInfo = {
    name,
    state: fault && state === 'enabled' ? 'invalid' : state,
    target: describeTarget(entry),
    sets: Object.keys({ ...entry.env, ...entry.headers }),
    origin: row.origin,
    program: list?.program ?? null,
    needsApproval: fingerprint !== undefined,
    isLoggedIn: url !== undefined && readLogin(loginPath(env, name, url), secrets) !== undefined,
    problem: server.problem ?? fault ?? null,
  };
  return JSON.parse(secrets.stringify(info));
}

function tryToExpand(entry: McpServer, env: Environment): { url?: string; fault?: string } {
  try {
    return { url: expandVariables(entry, env).url };
  } catch (error) {
    return { fault: messageOf(error) };
  }
}

function describeTarget({ url, command, args = [] }: McpServer): string {
  if (url) return String(maskConfig(url));
  if (!command) return '';
  const words = maskConfig([command, ...args]) as string[];
  return words.map((word) => (PLAIN_WORD.test(word) ? word : shellQuote(word))).join(' ');
}
