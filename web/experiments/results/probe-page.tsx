import { Link } from 'wouter';
import type { RequestView } from '../../../src/frontends/server/request-view.js';
import { Loaded } from '../../components/feedback.js';
import type { LiveSession } from '../../data/use-live-session.js';
import { useResource } from '../../data/use-resource.js';
import { RequestContents } from '../../trajectory/request-contents.js';
import { Heading } from '../heading.js';

/** What the model saw in request `n` of an experiment. */
export function ProbePage({ session, id, n }: { session: LiveSession; id: string; n: string }) {
  const name = encodeURIComponent(id);
  const experiment = { ...session, id, apiPath: `/sessions/${name}`, href: `/s/${name}` };
  const resource = useResource<RequestView>(`${experiment.apiPath}/requests/${encodeURIComponent(n)}`);

  return (
    <div className="page experiments">
      <div className="title">
        <div>
          <Link className="aside" href={`${session.href}/experiments/${name}`}>
            ← The experiment
          </Link>
          <Heading>What the model saw in this probe</Heading>
        </div>
        <Link className="button" href={`${experiment.href}/request/${n}/raw`}>
          Open its bytes in the log
        </Link>
      </div>
      <Loaded from={resource}>{(request) => <RequestContents session={experiment} request={request} />}</Loaded>
    </div>
  );
}
