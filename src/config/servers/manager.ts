import { messageOf, VerbatimError } from '../../events/errors.js';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import type { RemoteServer } from '../../plugins/mcp/oauth/discovery.js';
import { type LoginOptions, logIn } from '../../plugins/mcp/oauth/log-in.js';
import { logOut } from '../../plugins/mcp/oauth/log-out.js';
import { hasOwnAuthorization } from '../../plugins/mcp/oauth/signed-fetch.js';
import { expandVariables, type McpServer } from '../../plugins/mcp/servers.js';
import { ConfigLoader } from '../composition/config-loader.js';
import { FileTracker } from '../layers/file-tracker.js';
import type { SessionSources } from '../layers/load-layers.js';
import { isTrusted } from '../layers/project.js';
import { workspace } from '../resolve-settings.js';
import { type Answer, storeAnswer } from './answers.js';
import { describeServer, type McpServerInfo } from './describe-server.js';
import { addServer, fileForScope, filesWithServer, type McpScope, removeServer } from './own-servers.js';
import { findSurvey } from './server-layers.js';
import type { SurveyedServer } from './survey.js';

/** Whose MCP servers are meant. */
export interface McpManagerOptions {
  /** The default is `process.env`. */
  env?: Environment;
  /** The workspace. The default is the current folder. */
  cwd?: string;
  /** Includes the servers of Claude Code and Codex. */
  otherSetups?: boolean;
}

/** Does what `verbatim mcp` does. It needs no store, and starts no server. */
export interface McpManager {
  /** The servers that a new session would have, by name, and what is wrong with the config's files. */
  list(): Promise<{ servers: McpServerInfo[]; warnings: string[] }>;
  /** Adds a server to the user's `mcp.json`, or to the workspace's `.mcp.json`, which counts only if it is trusted. */
  add(name: string, entry: McpServer, options?: { scope?: McpScope }): Promise<{ file: string; isTrusted: boolean }>;
  /** Takes a server out of Verbatim's files, and forgets its login. */
  remove(name: string, options?: { scope?: McpScope }): Promise<{ files: string[] }>;
  /** Lets servers of other programs start. With no names, it means all that wait for an answer. */
  approve(names?: string[]): Promise<{ servers: McpServerInfo[] }>;
  /** Keeps servers of other programs from starting, and from being asked about again. */
  decline(names?: string[]): Promise<{ servers: McpServerInfo[] }>;
  /** Logs in to a server by OAuth, and stores the tokens. */
  login(name: string, options: LoginOptions): Promise<void>;
  /** Deletes a server's tokens, and asks their issuer to revoke them. */
  logout(name: string): Promise<{ wasLoggedIn: boolean }>;
}

/**
 * Gives access to the MCP servers of a user and a workspace.
 *
 * @example
 * const mcp = await manageMcpServers();
 * await mcp.add('tickets', { url: 'https://example.com/mcp' });
 * await mcp.login('tickets', { onUrl: (url) => console.log(`Log in at ${url}`) });
 */
export async function manageMcpServers(options: McpManagerOptions = {}): Promise<McpManager> {
  const { env = process.env, cwd = '.', otherSetups } = options;
  return new ServerManager(await ConfigLoader.read(env), { cwd: workspace(cwd), otherSetups });
}

/** The manager for the config that a session with these sources would have. */
export class ServerManager implements McpManager {
  readonly #loader: ConfigLoader;
  readonly #sources: SessionSources;
  readonly #env: Environment;
  readonly #cwd: string;

  constructor(loader: ConfigLoader, sources: SessionSources) {
    this.#loader = loader;
    this.#sources = sources;
    this.#env = loader.sources.env;
    this.#cwd = sources.cwd ?? process.cwd();
  }

  async list() {
    const tracker = new FileTracker();
    const servers = await this.#survey(tracker);
    return { servers: this.#describe(servers), warnings: tracker.notices };
  }

  async add(name: string, entry: McpServer, { scope = 'user' }: { scope?: McpScope } = {}) {
    const file = fileForScope(this.#env, this.#cwd, scope);
    await addServer(file, name, entry);
    return { file, isTrusted: scope !== 'project' || isTrusted(resolveHome(this.#env), this.#sources, file) };
  }

  async remove(name: string, { scope }: { scope?: McpScope } = {}) {
    const { user, project } = await filesWithServer(this.#env, this.#cwd, name, scope);
    const files = [...user, ...project];
    if (files.length === 0) throw await this.#cannotRemove(name);
    if (user.length > 0 && project.length > 0) {
      throw new VerbatimError('usage', `${name} is in ${files.join(' and ')}. Choose with --scope user or project.`);
    }

    for (const file of files) await removeServer(this.#env, file, name);
    const hasNamesake = (await this.#survey()).some((server) => server.name === name && server.entry?.url);
    if (!hasNamesake) await this.logout(name);
    return { files };
  }

  approve(names?: string[]) {
    return this.#answer('approved', names);
  }

  decline(names?: string[]) {
    return this.#answer('declined', names);
  }

  async login(name: string, options: LoginOptions) {
    await logIn(name, toRemoteServer(findServer(await this.#survey(), name), this.#env), this.#env, options);
  }

  async logout(name: string) {
    return { wasLoggedIn: await logOut(name, this.#env) };
  }

  async #survey(tracker?: FileTracker): Promise<SurveyedServer[]> {
    const { layers } = await this.#loader.resolve(this.#sources, tracker);
    return findSurvey(layers).servers;
  }

  #describe(servers: SurveyedServer[]): McpServerInfo[] {
    return servers.map((server) => describeServer(server, this.#env, this.#loader.context.secrets));
  }

  async #answer(answer: Answer, names: string[] | undefined) {
    const all = await this.#survey();
    const chosen = names?.map((name) => findServer(all, name)) ?? all.filter(({ state }) => state === 'unapproved');
    if (chosen.length > 0) storeAnswer(this.#env, chosen.map(requireFingerprint), answer);

    const isChosen = ({ name }: SurveyedServer) => chosen.some((server) => server.name === name);
    return { servers: this.#describe((await this.#survey()).filter(isChosen)) };
  }

  async #cannotRemove(name: string): Promise<VerbatimError> {
    const { row, fingerprint } = findServer(await this.#survey(), name);
    const advice = fingerprint ? 'To do without it, run "verbatim mcp decline"' : 'Remove it there';
    return new VerbatimError('usage', `${name} is from ${row.origin}, which this command does not change. ${advice}.`);
  }
}

function findServer(servers: SurveyedServer[], name: string): SurveyedServer {
  const server = servers.find((candidate) => candidate.name === name);
  if (!server) throw new VerbatimError('not_found', `There is no MCP server ${name}. See "verbatim mcp list".`);
  return server;
}

function requireFingerprint({ name, row, fingerprint }: SurveyedServer): string {
  if (fingerprint) return fingerprint;
  throw new VerbatimError('usage', `${name} needs no answer, because it is from ${row.origin}.`);
}

/** A login sends the entry's headers to its URL, so it needs the same yes as a start. */
function toRemoteServer({ name, state, entry, problem }: SurveyedServer, env: Environment): RemoteServer {
  const refusal = (reason: string) => new VerbatimError('usage', `Cannot log in to ${name}: ${reason}.`);
  if (!entry || problem) throw refusal(problem ?? 'its entry is wrong');
  if (state === 'disabled') throw refusal('it is disabled');
  if (state !== 'enabled') throw refusal('first say yes to it with "verbatim mcp approve"');
  if (!entry.url) throw refusal('it is a program on this machine, which takes its keys from env');
  if (hasOwnAuthorization(entry)) throw refusal('its entry has an Authorization header, which is used instead');

  try {
    const { url = '', ...rest } = expandVariables(entry, env);
    return { ...rest, url };
  } catch (error) {
    throw refusal(messageOf(error));
  }
}
