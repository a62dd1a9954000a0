import { createAtom } from '@xstate/store';

/** The token is kept in local storage, which belongs to one port. A cookie would go to every port. */
const TOKEN_KEY = 'token';
/** The page that this tab was to show when it was asked for the token. */
const TARGET_KEY = 'target';

let token = takeTokenFromAddress() ?? localStorage.getItem(TOKEN_KEY) ?? '';

/** Whether the server has refused the token, as it does after a restart. */
export const isLockedOut = createAtom(token === '');

// The stored token changes when another tab is opened with the token of a new launch.
addEventListener('storage', ({ key }) => {
  if (key === TOKEN_KEY) location.reload();
});

/** The token to send. */
export const currentToken = (): string => token;

/** A token is stored only once the server has taken it, so that a wrong one in a link cannot replace a good one. */
export function noteAccepted(accepted: string): void {
  if (localStorage.getItem(TOKEN_KEY) !== accepted) localStorage.setItem(TOKEN_KEY, accepted);
  sessionStorage.removeItem(TARGET_KEY);
}

/** Goes back to the stored token if that is another, and says so. Otherwise the tab is locked out. */
export function noteRefused(refused: string): { canRetry: boolean } {
  const stored = localStorage.getItem(TOKEN_KEY);
  const canRetry = stored !== null && stored !== refused;
  if (canRetry) token = stored;
  else isLockedOut.set(true);
  return { canRetry };
}

/** Notes this page, so that the address which `verbatim web` has printed leads back here when it is opened in this tab. */
export function rememberTarget(): void {
  sessionStorage.setItem(TARGET_KEY, location.pathname + location.search);
}

/** Loads this page again, with the token in a text that the user has pasted: the printed address, or the token alone. */
export function openWithToken(pasted: string): void {
  const address = new URL(location.href);
  address.searchParams.set('token', /token=([\w-]+)/.exec(pasted)?.[1] ?? pasted.trim());
  location.replace(address);
}

/** The token leaves the address at once, so that a URL can be copied without it. */
function takeTokenFromAddress(): string | null {
  const address = new URL(location.href);
  const given = address.searchParams.get('token');
  address.searchParams.delete('token');
  const target = address.pathname === '/' ? sessionStorage.getItem(TARGET_KEY) : null;
  if (given) history.replaceState(null, '', target ?? address);
  return given;
}
