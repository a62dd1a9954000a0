import { addUsage, NO_USAGE, type Usage } from '../../events/usage.js';
import type { Header, Problem, Tokens } from '../../events/vocabulary.js';
import type { Environment } from '../../platform/files/home.js';
import { proxyFor } from '../../platform/network/user-proxy.js';
import { type Exchange, isReply } from './exchange.js';
import { commandOnDoctorStore } from './store.js';
import type { Address, Target } from './target.js';
import type { Verdict } from './verdict.js';

/** One line of the live report. */
export interface LiveCheck extends Verdict {
  name: string;
}

/** One request, as the report lists it. */
export interface ReportedRequest {
  session: string;
  n: number;
  /** Why the reply ended, or null if there was none. */
  stop: string | null;
  /** The HTTP status of a request that failed, if the server gave one. */
  status: number | null;
  error: Problem | null;
  usage: Tokens | null;
}

/** What `doctor --live` has found. It holds nothing private, so that it can be pasted into a bug report. */
export interface LiveReport {
  ok: boolean;
  interrupted: boolean;
  node: string;
  platform: string;
  provider: string;
  model: string;
  /** Each protocol has a codec of the same name. */
  protocol: string;
  codec: Header['codec'];
  address: Address;
  proxy: boolean;
  reasoningEffort: string | null;
  checks: LiveCheck[];
  requests: ReportedRequest[];
  usage: Usage;
  /** The commands that show the raw request and response behind the first failure, or else behind the first check. */
  commands: string[];
}

/** What the trials have come to. */
export interface Findings {
  checks: LiveCheck[];
  exchanges: Exchange[];
  interrupted: boolean;
}

/** Writes the report. Every text that a server or the user chose goes through `redact`. */
export function createReport(
  { header, address, reasoningEffort }: Target,
  { checks, exchanges, interrupted }: Findings,
  env: Environment,
  redact: (text: string) => string,
): LiveReport {
  const { route, codec } = header;
  return {
    ok: !interrupted && checks.every(({ status }) => status !== 'failed'),
    interrupted,
    node: process.versions.node,
    platform: `${process.platform} ${process.arch}`,
    provider: route.provider,
    model: redact(route.model),
    protocol: codec.id,
    codec,
    address,
    proxy: proxyFor(new URL(route.baseUrl), env) !== undefined,
    reasoningEffort: reasoningEffort ?? null,
    checks: checks.map((check) => ({ ...check, detail: redact(check.detail) })),
    requests: exchanges.map((exchange) => reportRequest(exchange, redact)),
    usage: exchanges.map(usageOf).reduce(addUsage, NO_USAGE),
    commands: rawExchangeCommands(checks, env),
  };
}

function reportRequest(exchange: Exchange, redact: (text: string) => string): ReportedRequest {
  const { session, n, stop, status, error, usage } = exchange;
  return {
    session,
    n,
    stop: stop === undefined ? null : redact(stop),
    status: status ?? null,
    error: error ? { code: error.code, message: redact(error.message) } : null,
    usage: usage ?? null,
  };
}

function usageOf(exchange: Exchange): Usage {
  const { usage, usd = null } = exchange;
  if (!usage && !isReply(exchange)) return NO_USAGE;
  return { ...NO_USAGE, ...usage, requests: isReply(exchange) ? 1 : 0, usd };
}

function rawExchangeCommands(checks: LiveCheck[], env: Environment): string[] {
  const withRequest = checks.filter(({ request }) => request);
  const request = (withRequest.find(({ status }) => status === 'failed') ?? withRequest[0])?.request;
  if (!request) return [];

  const command = commandOnDoctorStore(`request ${request.session} ${request.n} --raw`, env);
  return [command, `${command} --response`];
}
