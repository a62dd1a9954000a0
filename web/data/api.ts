import { currentToken, noteAccepted, noteRefused } from './token.js';

type QueryValues = Record<string, string | number | undefined>;

/** Writes a query string, with its `?`. A value that is `undefined` is left out. */
export function query(values: QueryValues): string {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) {
    if (value !== undefined) params.append(name, String(value));
  }
  return `?${params}`;
}

/** Makes the address of an API path for what cannot send a header: an image, a download or the event stream. */
export const urlWithToken = (path: string, values: QueryValues = {}): string =>
  `/api${path}${query({ ...values, token: currentToken() })}`;

/** Loads a path below `/api`. */
export const get = <T>(path: string, signal?: AbortSignal): Promise<T> => request(path, { signal });

/** Sends JSON to a path below `/api`. */
export const post = <T>(path: string, body: object = {}): Promise<T> =>
  request(path, { method: 'POST', body: JSON.stringify(body) });

async function request<T>(path: string, init: RequestInit): Promise<T> {
  const response = await fetchWithToken(path, init);
  const isJson = response.headers.get('content-type')?.includes('json');
  const body = isJson ? await response.json() : await response.text();
  if (!response.ok) throw new Error(body.error?.message ?? `The server answers ${response.status}.`);
  return body;
}

async function fetchWithToken(path: string, init: RequestInit): Promise<Response> {
  const token = currentToken();
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const response = await fetch(`/api${path}`, { ...init, headers }).catch((error) => {
    throw init.signal?.aborted
      ? error
      : new Error('The server does not answer. Is "verbatim web" still running?', { cause: error });
  });

  if (response.status !== 401) noteAccepted(token);
  else if (noteRefused(token).canRetry) return fetchWithToken(path, init);
  return response;
}
