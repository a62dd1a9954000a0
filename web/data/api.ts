import { createAtom } from '@xstate/store';

/** The token is kept in local storage, which belongs to one port. A cookie would go to every port. */
const TOKEN_KEY = 'token';

let token = takeTokenFromAddress() ?? localStorage.getItem(TOKEN_KEY) ?? '';

/** Whether the server has refused the token, as it does after a restart. */
export const isLockedOut = createAtom(token === '');

// The stored token changes when another tab is opened with the token of a new launch.
addEventListener('storage', ({ key }) => {
  if (key === TOKEN_KEY) location.reload();
});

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
  `/api${path}${query({ ...values, token })}`;

/** Loads a path below `/api`. */
export const get = <T>(path: string, signal?: AbortSignal): Promise<T> => request(path, { signal });

/** Sends JSON to a path below `/api`. */
export const post = <T>(path: string, body: object = {}): Promise<T> =>
  request(path, { method: 'POST', body: JSON.stringify(body) });

/** The token leaves the address at once, so that a URL can be copied without it. */
function takeTokenFromAddress(): string | null {
  const address = new URL(location.href);
  const given = address.searchParams.get('token');
  address.searchParams.delete('token');
  if (given) history.replaceState(null, '', address);
  return given;
}

async function request<T>(path: string, init: RequestInit): Promise<T> {
  const response = await fetchWithToken(path, init);
  const isJson = response.headers.get('content-type')?.includes('json');
  const body = isJson ? await response.json() : await response.text();
  if (!response.ok) throw new Error(body.error?.message ?? `The server answers ${response.status}.`);
  return body;
}

/** A token is stored only once the server has taken it, so that a wrong one in a link cannot replace a good one. */
async function fetchWithToken(path: string, init: RequestInit): Promise<Response> {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const response = await fetch(`/api${path}`, { ...init, headers }).catch((error) => {
    throw init.signal?.aborted
      ? error
      : new Error('The server does not answer. Is "verbatim web" still running?', { cause: error });
  });

  const stored = localStorage.getItem(TOKEN_KEY);
  if (response.status !== 401) {
    if (stored !== token) localStorage.setItem(TOKEN_KEY, token);
    return response;
  }

  if (stored && stored !== token) {
    token = stored;
    return fetchWithToken(path, init);
  }
  isLockedOut.set(true);
  return response;
}
