import { type ReactNode, useEffect, useRef } from 'react';
import { Link, useLocation } from 'wouter';
import { post } from '../data/api.js';
import { useAction } from '../data/use-action.js';
import { ErrorMessage } from './feedback.js';

/** A button that shows more of a list or a text. */
export function MoreButton(props: { onClick(): unknown; children: ReactNode }) {
  return <button type="button" className="more" {...props} />;
}

interface Tab {
  name: string;
  href: string;
  isCurrent: boolean;
}

/** A row of links, one of which is the current page. The children follow them. */
export function Tabs({ label, tabs, children }: { label: string; tabs: Tab[]; children?: ReactNode }) {
  const ref = useRef<HTMLElement>(null);
  const current = tabs.find(({ isCurrent }) => isCurrent)?.name;
  // On a phone the row scrolls sideways.
  useEffect(() => {
    if (current) ref.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'center' });
  }, [current]);

  return (
    <nav className="tabs" aria-label={label} ref={ref}>
      {tabs.map(({ name, href, isCurrent }) => (
        <Link key={name} href={href} aria-current={isCurrent ? 'page' : undefined}>
          {name}
        </Link>
      ))}
      {children}
    </nav>
  );
}

/** Forks a session at an event, or else at its end, and goes to the fork. */
export function ForkButton({ apiPath, at, children }: { apiPath: string; at?: number; children: ReactNode }) {
  const [, navigate] = useLocation();
  const action = useAction();

  async function fork(): Promise<void> {
    const { session } = await post<{ session: string }>(`${apiPath}/fork`, { at });
    navigate(`/s/${session}`);
  }

  return (
    <>
      <button type="button" disabled={action.isPending} onClick={() => action.run(fork)}>
        {children}
      </button>
      <ErrorMessage text={action.error} />
    </>
  );
}
