import { totalInputTokens } from '../../src/events/usage.js';
import type { RequestView } from '../../src/frontends/server/request-view.js';
import { formatCount, percent } from '../../src/frontends/views/layout.js';
import { ForkButton, Tabs } from '../components/controls.js';
import { ExperimentLinks } from '../experiments/experiment-links.js';
import { WhyLink } from '../reports/why-link.js';
import { RequestContents } from './request-contents.js';
import { Changes, Outcome, RawBytes, type RequestProps } from './request-tabs.js';

const TABS = [
  { path: '', name: 'What the model saw', Body: RequestContents },
  { path: '/raw', name: 'Raw bytes', Body: RawBytes },
  { path: '/diff', name: 'Diff', Body: Changes },
  { path: '/response', name: 'Response', Body: Outcome },
] as const;

/** How the bytes of a request are known, by its kind. */
const BADGES: Record<RequestView['kind'], { label: string; explanation: string }> = {
  rebuilt: {
    label: '✓ Verified',
    explanation: 'Rebuilt from the log just now, and compared with the hash that was taken before it was sent',
  },
  stored: {
    label: '✓ Stored by the tap',
    explanation: 'Captured on its way, and compared with the hash that was taken then',
  },
  unavailable: {
    label: 'Imported, not verified',
    explanation: 'This is what the log of another program implies. The bytes are unavailable',
  },
};

/** Shows one request beside the timeline. `tab` is the last part of the address. */
export function RequestPanel({ session, request, tab }: RequestProps & { tab?: string }) {
  const { n } = request.sent.data;
  const current = TABS.find(({ path }) => path === `/${tab}`) ?? TABS[0];
  const tabs = TABS.map(({ path, name }) => ({
    name,
    href: `${session.href}/request/${n}${path}`,
    isCurrent: path === current.path,
  }));

  return (
    <>
      <header>
        <h2>Request {n}</h2>
        <VerificationBadge request={request} />
        <RequestSize request={request} />
        <ExperimentLinks href={session.href} request={request} />
        <ForkButton apiPath={session.apiPath} at={request.sent.seq - 1}>
          Fork before this
        </ForkButton>
      </header>
      <Tabs label="Request" tabs={tabs}>
        <WhyLink href={session.href} />
      </Tabs>
      <div className="scroll">
        <current.Body session={session} request={request} />
      </div>
    </>
  );
}

function VerificationBadge({ request: { kind, ok } }: { request: RequestView }) {
  const { label, explanation } = BADGES[kind];
  const verdict = ok ? 'good' : 'bad';
  return (
    <span className={`badge ${ok === null ? '' : verdict}`} title={explanation}>
      {ok === false ? '✗ Differs from what was sent' : label}
    </span>
  );
}

function RequestSize({ request: { sent, outcome } }: { request: RequestView }) {
  const { bytes } = sent.data;
  const parts = [bytes ? `${formatCount(bytes)} bytes` : 'No bytes'];

  const usage = outcome?.data.usage;
  if (usage) {
    const input = totalInputTokens(usage);
    parts.push(`${formatCount(input)} tokens in, ${percent(usage.cacheRead / (input || 1))} cached`);
    parts.push(`${formatCount(usage.output)} out`);
  }
  return <small>{parts.join(' · ')}</small>;
}
