import { createContext, type ReactNode, useContext } from 'react';
import { Link } from 'wouter';
import type { EventPlace } from '../../src/projections/context/tally.js';

/** False on the page to share, which has no logs behind it to lead to. */
export const IsInApp = createContext(true);

/** A link to another page of the app. On the page to share it is only its text. */
export function Place({ href, children }: { href: string; children: ReactNode }) {
  return useContext(IsInApp) ? <Link href={href}>{children}</Link> : <span>{children}</span>;
}

/** The address of a session's page. */
export const sessionHref = (session: string): string => `/s/${encodeURIComponent(session)}`;

/** The address of an event's page. */
export const eventHref = ({ session, seq }: EventPlace): string => `${sessionHref(session)}/event/${seq}`;

/** Names an event. Its session is left out where that is the one on the page. */
export const describeEventPlace = ({ session, seq }: EventPlace, shownSession?: string): string =>
  session === shownSession ? `event ${seq}` : `event ${seq} of ${session}`;
