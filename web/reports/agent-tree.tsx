import { useEffect } from 'react';
import { Link } from 'wouter';
import { counted } from '../../src/events/texts.js';
import { lastSeq } from '../../src/frontends/views/chat/live.js';
import { costCell, describeCost } from '../../src/frontends/views/describe.js';
import { limitsOf } from '../../src/frontends/views/reports/tree.js';
import type { TreeNode, TreeReport } from '../../src/projections/selectors/tree-report.js';
import { Empty, Loaded, StatusDot } from '../components/feedback.js';
import type { LiveSession } from '../data/use-live-session.js';
import { useResource } from '../data/use-resource.js';

const REFRESH_MS = 1500;

/** The agents view of a session: its descendants, each with its status and cost. */
export function AgentTree({ session }: { session: LiveSession }) {
  const tree = useResource<TreeReport>(`${session.apiPath}/tree`, lastSeq(session));

  // What a child does is not in this session's stream, so the tree is polled while any agent runs.
  useEffect(() => {
    if (!tree.value || !hasRunningAgent(tree.value)) return undefined;
    const timer = setTimeout(tree.reload, REFRESH_MS);
    return () => clearTimeout(timer);
  });

  return <Loaded from={tree}>{(report) => <TreePage report={report} />}</Loaded>;
}

const hasRunningAgent = ({ status, children }: TreeNode): boolean =>
  status === 'running' || children.some(hasRunningAgent);

function TreePage({ report }: { report: TreeReport }) {
  if (report.children.length === 0) {
    return <Empty title="It has delegated nothing">Its agents will be here, each with its status and cost.</Empty>;
  }
  return (
    <div className="page">
      <p className="quiet">
        In all {counted(report.total.requests, 'request')}, cost {costCell(report.total.usd)}. {limitsOf(report)}
      </p>
      <ul className="tree" aria-label="Agents">
        <Branch node={report} />
      </ul>
    </div>
  );
}

function Branch({ node }: { node: TreeNode }) {
  const { id, status, name, title, usage, children } = node;
  return (
    <li>
      <Link className="node" href={`/s/${id}`} title={title}>
        <span>
          <StatusDot status={status} /> <b>{name ?? defaultName(node)}</b> <small>{id}</small>
        </span>
        <span className="title">{title || id}</span>
        <small>
          {status} · {counted(usage.requests, 'request')} · {describeCost(usage.usd)}
        </small>
      </Link>
      {children.length > 0 && (
        <ul>
          {children.map((child) => (
            <Branch key={child.id} node={child} />
          ))}
        </ul>
      )}
    </li>
  );
}

/** Another program's agent has a parent, but no provider. */
function defaultName({ parent, provider }: TreeNode): string {
  if (!parent) return 'root';
  return provider && provider !== 'spawn' ? provider : 'agent';
}
