import { useState } from 'react';
import { useSearchParams } from 'wouter';
import type { ProfilePicture, UsagePicture } from '../../src/archive/pictures/pictures.js';
import type { CacheCauses } from '../../src/archive/spending.js';
import { counted } from '../../src/events/texts.js';
import { daysIn } from '../../src/projections/selectors/days.js';
import { Empty, Loaded } from '../components/feedback.js';
import { useTitle } from '../components/use-title.js';
import { query } from '../data/api.js';
import { useResource } from '../data/use-resource.js';
import { sum } from './amounts.js';
import { addDays, isDay, localStartOf } from './days.js';
import { AdvicePanel, CausesPanel } from './findings.js';
import { Choice, Panel } from './parts.js';
import { DearestPanel, RowsPanel } from './profile-panels.js';
import { FILTER_KEYS, type Filter } from './spending.js';
import { UsageView } from './usage-view.js';

/** Each period but `all` is a number of days that ends with today. */
const PERIODS: [string, string][] = [
  ['1', 'Today'],
  ['7', '7 days'],
  ['30', '30 days'],
  ['90', '90 days'],
  ['365', 'Year'],
  ['all', 'All'],
];
const DEFAULT_PERIOD = '7';

/** A profile reads every log of the period. With more requests than this, the user has to ask for it. */
const MAX_UNASKED_REQUESTS = 20_000;

/** The usage page. The period and all that is picked are in the address, so that Back and a link both work. */
export function Usage() {
  useTitle('Usage');
  const [params, setParams] = useSearchParams();
  const [period] = PERIODS.find(([value]) => value === params.get('period')) ?? [DEFAULT_PERIOD];
  const filter = readFilter(params);

  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  const today = daysIn(timeZone)(new Date().toISOString());
  const since = period === 'all' ? undefined : localStartOf(addDays(today, 1 - Number(period)));
  const resource = useResource<UsagePicture>(`/usage${query({ since, timeZone })}`);

  const go = (values: Filter & { period: string }) => setParams(new URLSearchParams(query(values)));
  const choosePeriod = (chosen: string) =>
    go({ period: chosen, project: filter.project, model: filter.model, tag: filter.tag });

  return (
    <div className="usage">
      <header>
        <h1>Usage</h1>
        <Choice label="Period" options={PERIODS} value={period} onChange={choosePeriod} />
      </header>
      <Loaded from={resource}>
        {(usage) =>
          usage.rows.length === 0 ? (
            <Empty title="Nothing was billed in this period">
              <code>verbatim import</code> adds the sessions of Claude Code, Codex and other programs.
            </Empty>
          ) : (
            <>
              <UsageView
                usage={usage}
                today={today}
                filter={filter}
                onFilter={(change) => go({ period, ...filter, ...change })}
              />
              <WholePeriod key={period} usage={usage} since={since} />
            </>
          )
        }
      </Loaded>
    </div>
  );
}

/** An address may have been typed, so a day that is none is left out, and so is a span with no days. */
function readFilter(params: URLSearchParams): Filter {
  const given: Filter = Object.fromEntries(FILTER_KEYS.map((key) => [key, params.get(key) || undefined]));
  const { from = '', to = '', day = '', project, model, tag } = given;
  const isSpan = isDay(from) && isDay(to) && from <= to;
  return { project, model, tag, ...(isSpan && { from, to }), ...(isDay(day) && { day }) };
}

/** These parts take longer than the sums, and no pick narrows them. */
function WholePeriod({ usage, since }: { usage: UsagePicture; since?: string }) {
  const requests = sum(usage.rows.map((row) => row.usage.requests));
  const [isAsked, setAsked] = useState(requests <= MAX_UNASKED_REQUESTS);
  const causes = useResource<CacheCauses['causes']>(`/usage/causes${query({ since })}`);
  const profile = useResource<ProfilePicture>(isAsked ? `/usage/profile${query({ since })}` : undefined);

  return (
    <>
      <h2 className="usage-divider">In the whole period</h2>
      <div className="usage-pair">
        {profile.value && <AdvicePanel advice={profile.value.advice} />}
        {!profile.value && (
          <AwaitedAdvice usage={usage} error={profile.error} onAsk={isAsked ? undefined : () => setAsked(true)} />
        )}
        <Loaded from={causes}>{(found) => <CausesPanel causes={found} />}</Loaded>
      </div>
      {profile.value && (
        <div className="usage-pair uneven">
          <RowsPanel profile={profile.value} />
          <DearestPanel profile={profile.value} />
        </div>
      )}
    </>
  );
}

/** Stands in for the advice. Without `onAsk`, the logs are already being read. */
function AwaitedAdvice({ usage, error, onAsk }: { usage: UsagePicture; error?: string; onAsk?(): void }) {
  const logs = `the logs of ${counted(Object.keys(usage.sessions).length, 'session')}`;
  const status = onAsk ? `Advice needs ${logs}, and reading them takes a while.` : `Reading ${logs}…`;
  return (
    <Panel title="What you could save">
      <p className="quiet" role="status">
        {error ?? status}
      </p>
      <button type="button" aria-disabled={!onAsk} onClick={onAsk}>
        Read the logs
      </button>
    </Panel>
  );
}
