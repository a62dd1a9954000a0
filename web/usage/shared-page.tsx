// The entry point of the page that `verbatim context --html` writes. It draws the app's own views from data in the file.
import { useState } from 'react';
import { createRoot } from 'react-dom/client';
import type { SharedPage } from '../../src/archive/pictures/shared-page.js';
import { REVEALED } from '../../src/frontends/views/reports/shared-page.js';
import { oneLine } from '../../src/frontends/views/text.js';
import { useTitle } from '../components/use-title.js';
import { ContextView, hasInput } from './context-view.js';
import { AdvicePanel, CausesPanel } from './findings.js';
import { IsInApp } from './place.js';
import { DearestPanel, RowsPanel } from './profile-panels.js';
import type { Filter } from './spending.js';
import { UsageView } from './usage-view.js';
import '../styles/base.css';
import '../styles/usage.css';

function Page({ page }: { page: SharedPage }) {
  const title = page.kind === 'session' ? oneLine(page.title) || 'Untitled' : 'Usage';
  useTitle(title);
  const facts = page.kind === 'session' ? [`Session ${page.session}`, oneLine(page.project)] : ['All sessions'];
  const since = page.since && `since ${new Date(page.since).toLocaleString()}`;
  const isEmpty = page.kind === 'session' ? !hasInput(page) : page.usage.rows.length === 0;

  return (
    <main className="usage shared">
      <header>
        <h1>{title}</h1>
        <p className="quiet">{[...facts, since].filter(Boolean).join(' · ')}</p>
      </header>
      {isEmpty && <p>Nothing was billed.</p>}
      {!isEmpty && page.kind === 'session' && <ContextView picture={page} by={page.by} />}
      {!isEmpty && page.kind === 'store' && <Store page={page} />}
      <footer className="quiet">
        <b>What this page reveals.</b> {REVEALED} Verbatim wrote it, and it loads nothing from the network.
      </footer>
    </main>
  );
}

function Store({ page: { usage, causes, profile, by } }: { page: SharedPage & { kind: 'store' } }) {
  const [filter, setFilter] = useState<Filter>({});
  return (
    <>
      <UsageView usage={usage} filter={filter} onFilter={(change) => setFilter({ ...filter, ...change })} />
      <h2 className="usage-divider">In the whole period</h2>
      <div className="usage-pair">
        <AdvicePanel advice={profile.advice} />
        <CausesPanel causes={causes} />
      </div>
      <div className="usage-pair uneven">
        <RowsPanel profile={profile} firstBy={by} />
        <DearestPanel profile={profile} />
      </div>
    </>
  );
}

const root = document.getElementById('root');
const data = document.getElementById('data')?.textContent;
if (root && data) {
  createRoot(root).render(
    <IsInApp value={false}>
      <Page page={JSON.parse(data)} />
    </IsInApp>,
  );
}
