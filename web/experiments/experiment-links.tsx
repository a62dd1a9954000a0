import { Link } from 'wouter';
import type { RequestView } from '../../src/frontends/server/request-view.js';

/** Leads from a request to the experiments on it. A probe, and a request without bytes, cannot be sent again. */
export function ExperimentLinks({ href, request }: { href: string; request: RequestView }) {
  const { n, purpose } = request.sent.data;
  if (request.kind === 'unavailable' || purpose === 'probe' || purpose === 'question') return null;
  return (
    <span className="experiment-links">
      <Link className="button" href={`${href}/whatif/${n}`}>
        What if…
      </Link>
      <Link className="button" href={`${href}/bisect/${n}`}>
        Find the cause…
      </Link>
    </span>
  );
}
