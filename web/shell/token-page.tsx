import { type FormEvent, useEffect } from 'react';
import { useTitle } from '../components/use-title.js';
import { currentToken, openWithToken, rememberTarget } from '../data/token.js';

/** Asks for the token, and then goes on to the page that the address names. */
export function TokenPage() {
  useTitle('Token needed');
  useEffect(rememberTarget, []);

  function onSubmit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    openWithToken(String(new FormData(event.currentTarget).get('pasted')));
  }

  return (
    <main className="empty locked">
      <img src="/icon.svg" alt="" width={36} height={36} />
      <h1>This page needs its token</h1>
      <p>
        {currentToken() && 'The server has refused the last one. '}
        Each launch of <code>verbatim web</code> prints an address with a new token. Paste that address here to go on.
      </p>
      <form className="row" onSubmit={onSubmit}>
        <input name="pasted" aria-label="Address or token" placeholder="Address or token" required autoComplete="off" />
        <button type="submit" className="primary">
          Open
        </button>
      </form>
    </main>
  );
}
