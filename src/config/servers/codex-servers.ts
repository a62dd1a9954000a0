import { messageOf } from '../../events/errors.js';
import { asObject, asString, type JsonObject } from '../../events/fields.js';
import { isObject } from '../../events/json.js';
import { readSavedToml } from '../../other-setups/toml.js';
import type { Environment } from '../../platform/files/home.js';
import { type ListedServer, otherKeys, pickKeys, type ServerList, withoutNulls } from './server-list.js';

/** The keys that decide what runs, or what is sent where. */
const IDENTITY_KEYS = [
  'command',
  'args',
  'env',
  'env_vars',
  'cwd',
  'url',
  'http_headers',
  'env_http_headers',
  'bearer_token_env_var',
  'oauth',
  'oauth_resource',
  'scopes',
];
const LIMIT_KEYS = [
  'enabled',
  'enabled_tools',
  'disabled_tools',
  'startup_timeout_sec',
  'startup_timeout_ms',
  'tool_timeout_sec',
];
const OAUTH_KEYS = ['client_id', 'client_secret', 'callback_port'];

/** Reads the servers in a `config.toml` of Codex. Returns undefined if there is no such file. */
export async function readCodexList(
  file: string,
  findAccess: () => ServerList['access'],
  env: Environment,
): Promise<ServerList | undefined> {
  const source = { program: 'Codex', file } as const;
  try {
    const config = await readSavedToml(file);
    if (!config) return undefined;
    const servers = Object.entries(asObject(config.mcp_servers)).map(([name, written]) => {
      return toListedServer(name, asObject(written), env);
    });
    return { ...source, access: findAccess(), servers };
  } catch (error) {
    return { ...source, access: 'untrusted', servers: [], fault: messageOf(error) };
  }
}

function toListedServer(name: string, written: JsonObject, env: Environment): ListedServer {
  return {
    name,
    entry: withoutNulls(toEntry(written, env)),
    identity: pickKeys(written, IDENTITY_KEYS),
    unusedKeys: [
      ...otherKeys(written, [...IDENTITY_KEYS, ...LIMIT_KEYS]),
      ...otherKeys(asObject(written.oauth), OAUTH_KEYS, 'oauth.'),
    ],
    problem: findProblem(written, env),
  };
}

function toEntry(written: JsonObject, env: Environment): JsonObject {
  const { startup_timeout_ms: startupMs, enabled } = written;
  return {
    ...pickKeys(written, ['command', 'args', 'cwd', 'url']),
    // Codex fills in no variables, so a `${NAME}` in an argument is meant for the server.
    literal: written.command || written.url ? true : undefined,
    env: unlessEmpty({ ...forwardedVariables(written, env), ...asObject(written.env) }),
    headers: unlessEmpty({ ...asObject(written.http_headers), ...headersFromVariables(written, env) }),
    oauth: toOauth(written),
    disabled: typeof enabled === 'boolean' ? !enabled : undefined,
    enabledTools: written.enabled_tools,
    disabledTools: written.disabled_tools,
    timeoutSeconds: written.tool_timeout_sec,
    startupTimeoutSeconds:
      written.startup_timeout_sec ?? (typeof startupMs === 'number' ? startupMs / 1000 : undefined),
  };
}

/** A server inherits the environment anyway, but without the keys of models. This can hand it one of those. */
function forwardedVariables(written: JsonObject, env: Environment): JsonObject {
  const items = [written.env_vars ?? []].flat();
  const names = items.map((item) => asString(isObject(item) ? item.name : item));
  return pickKeys(env, names);
}

/** As in Codex, a header whose variable is unset or blank is left out. */
function headersFromVariables(written: JsonObject, env: Environment): JsonObject {
  const headers: JsonObject = {};
  for (const [header, variable] of Object.entries(asObject(written.env_http_headers))) {
    const value = env[asString(variable)]?.trim();
    if (value) headers[header] = value;
  }

  const token = env[asString(written.bearer_token_env_var)];
  return token ? { ...headers, Authorization: `Bearer ${token}` } : headers;
}

function toOauth(written: JsonObject): JsonObject | undefined {
  const oauth = asObject(written.oauth);
  return unlessEmpty({
    clientId: oauth.client_id,
    clientSecret: oauth.client_secret,
    callbackPort: oauth.callback_port,
    scopes: written.scopes,
    resource: written.oauth_resource,
  });
}

function findProblem(written: JsonObject, env: Environment): string | undefined {
  const { enabled = true, environment_id: machine = 'local' } = written;
  if (typeof enabled !== 'boolean') return 'enabled must be true or false';
  if (machine !== 'local') return 'it is meant to run on another machine';
  if (written.http_headers_helper) return 'it gets its headers from http_headers_helper, which is not supported';

  const notTable = ['env', 'http_headers', 'env_http_headers', 'oauth'].find((key) => !isObject(written[key] ?? {}));
  if (notTable) return `${notTable} must be a table`;

  const variable = asString(written.bearer_token_env_var);
  return variable && !env[variable] ? 'the variable that bearer_token_env_var names is not set' : undefined;
}

function unlessEmpty(members: JsonObject): JsonObject | undefined {
  return Object.values(members).some((value) => value !== undefined) ? members : undefined;
}
