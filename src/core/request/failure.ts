import { hasErrorCode, messageOf, systemCode } from '../../events/errors.js';
import type { Problem } from '../../events/vocabulary.js';
import type { Failure } from '../../seams/model.js';
import type { StepContext } from '../turn/step-context.js';
import { MAX_RETRY_AFTER_MS } from './retry.js';

const MAX_MESSAGE_CHARACTERS = 600;
const HALF_CHARACTER_AT_END = /\p{Cs}$/u;

const UNREACHABLE = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'EHOSTUNREACH', 'ENETUNREACH', 'EADDRNOTAVAIL'];
const DROPPED = ['ECONNRESET', 'EPIPE', 'ETIMEDOUT', 'ECONNABORTED', 'ERR_STREAM_PREMATURE_CLOSE'];

/** Makes the outcome of a request that has failed. */
export const failure = (code: string, message: string, retry: Failure['retry']): Failure => ({
  type: 'failure',
  code,
  message,
  retry,
});

/** Turns an error that a transport or a decoder has thrown into the request's outcome. */
export function connectionFailure(error: unknown, baseUrl: string): Failure {
  if (hasErrorCode(error, 'auth')) return { ...failure('auth', error.message, 'no'), advice: 'no request was sent' };

  const code = systemCode(error) ?? '';
  if (UNREACHABLE.includes(code)) {
    const proxy = error instanceof Error && 'proxy' in error ? error.proxy : undefined;
    const message = proxy
      ? `Cannot reach the proxy ${proxy} (${code}). Check the proxy variables, or list the host in NO_PROXY.`
      : `Cannot reach ${baseUrl} (${code}). Check that the server is running and the base URL is right.`;
    return failure('unreachable', message, 'if-answered');
  }
  if (DROPPED.includes(code)) return failure('stream_cut', `The connection to ${baseUrl} was lost (${code}).`, 'yes');
  return failure('transport', `The request to ${baseUrl} failed: ${messageOf(error)}`, 'no');
}

/** Words a failure for the log and the user, with advice where there is some. */
export function describeFailure(
  { secrets, setup }: Pick<StepContext, 'secrets' | 'setup'>,
  { code, message, advice, retryAfterMs = 0 }: Failure,
): Problem {
  const line = asShortLine(secrets.mask(message));
  if (advice) return { code, message: `${line} (${advice})` };
  if (code === 'auth') {
    const { key, provider, keySource = provider.keyVariable } = setup;
    return { code, message: `${line} (${key ? 'check' : 'set'} ${keySource})` };
  }
  if (retryAfterMs <= MAX_RETRY_AFTER_MS) return { code, message: line };
  return { code, message: `${line} (try again in ${Math.ceil(retryAfterMs / 60_000)} minutes)` };
}

/** A server may answer with a whole page. */
function asShortLine(message: string): string {
  const line = message.replace(/\s+/g, ' ').trim();
  if (line.length <= MAX_MESSAGE_CHARACTERS) return line;
  return `${line.slice(0, MAX_MESSAGE_CHARACTERS).replace(HALF_CHARACTER_AT_END, '')}…`;
}
