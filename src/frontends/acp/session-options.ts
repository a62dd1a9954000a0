import type { McpServer } from '@agentclientprotocol/sdk';
import * as z from 'zod';
import { describeIssues, VerbatimError } from '../../events/errors.js';
import { limitsIn } from '../../events/limits.js';
import { providerName } from '../../events/model-name.js';
import { type Rights, rights, SANDBOXES } from '../../events/rights.js';
import { brief, nesting } from '../../events/settings.js';
import type { SessionOptions } from '../../session/options.js';

/** What the requests `session/new`, `session/load` and `session/resume` have in common. */
export interface OpenRequest {
  cwd: string;
  /** The session to open again. Without this, a new one is made. */
  sessionId?: string;
  mcpServers?: McpServer[];
  /** A Verbatim that delegates to this server describes the child under the key `verbatim`. */
  _meta?: Record<string, unknown> | null;
}

/** Combines the options that the server was started with and those of a client's request. */
export function resolveSessionOptions(serverOptions: SessionOptions, request: OpenRequest): SessionOptions {
  const delegation = request._meta?.verbatim;
  const options = delegation ? applyDelegation(serverOptions, delegation) : serverOptions;
  const mcpServers = (request.mcpServers ?? []).map((server) => [server.name, toMcpConfig(server)] as const);
  return {
    ...options,
    cwd: request.cwd,
    resume: request.sessionId,
    // The protocol has no place for a turn that the client has not asked for.
    onlyPrompted: true,
    mcpServers: Object.fromEntries(mcpServers),
  };
}

/** Keeps the server's options within what a delegating Verbatim has asked for. */
function applyDelegation(serverOptions: SessionOptions, delegation: unknown): SessionOptions {
  const schema = z.object({
    ...nesting.shape,
    ...brief.shape,
    model: z.string().optional(),
    rights: rights.optional(),
    asksAboutHosts: z.boolean().optional(),
    otherSetups: z.boolean().default(false),
  });
  const { data, error } = schema.safeParse(delegation);
  if (error) throw new VerbatimError('usage', `_meta.verbatim is wrong: ${describeIssues(error.issues)}.`);

  const {
    persona,
    toolFilter,
    outputSchema,
    readOnly,
    asksAboutHosts,
    otherSetups,
    model: requestedModel,
    rights: grantedRights,
    ...placeInTree
  } = data;
  const model = requestedModel ?? serverOptions.model ?? undefined;
  const isSameProvider = providerName(model ?? '') === providerName(serverOptions.model ?? '');
  return {
    ...serverOptions,
    persona,
    toolFilter,
    outputSchema,
    readOnly,
    otherSetups: serverOptions.otherSetups ?? otherSetups,
    model,
    baseUrl: isSameProvider ? serverOptions.baseUrl : undefined,
    ...(grantedRights && narrowRights(serverOptions, grantedRights)),
    ...limitsIn(serverOptions, placeInTree),
    nesting: placeInTree,
    askAbout: asksAboutHosts ? ['hosts'] : [],
  };
}

/** The server's flags can take away from the rights that it is granted, but can add nothing to them. */
function narrowRights(serverOptions: SessionOptions, granted: Rights): SessionOptions {
  return {
    // The modes are listed from the strictest to the loosest.
    sandbox: SANDBOXES.find((mode) => mode === serverOptions.sandbox || mode === granted.sandbox),
    network: granted.network ?? false,
    writable: granted.writable ?? [],
    allow: granted.allow ?? [],
    passEnv: granted.passEnv ?? [],
    plan: serverOptions.plan || (granted.plan ?? false),
    ask: [...(serverOptions.ask ?? []), ...(granted.ask ?? [])],
    deny: [...(serverOptions.deny ?? []), ...(granted.deny ?? [])],
  };
}

function toMcpConfig(server: McpServer) {
  if ('command' in server) return { command: server.command, args: server.args, env: toRecord(server.env) };
  return { type: server.type, url: server.url, headers: toRecord(server.headers) };
}

function toRecord(pairs: { name: string; value: string }[]): Record<string, string> {
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}
