import { useState } from 'react';
import { Link } from 'wouter';
import { counted } from '../../src/events/texts.js';
import type { ExperimentSummary } from '../../src/frontends/open-sessions/experiments/report.js';
import { describeCost } from '../../src/frontends/views/describe.js';
import { describeCause, describeEnding } from '../../src/frontends/views/reports/bisect.js';
import { selectorOf } from '../../src/frontends/views/reports/experiments.js';
import { answerText } from '../../src/frontends/views/reports/samples.js';
import { oneLine, timeAgo } from '../../src/frontends/views/text.js';
import { Loaded } from '../components/feedback.js';
import type { LiveSession } from '../data/use-live-session.js';
import { NumberField } from './fields.js';
import { countAnswers, isUnderWay, Status } from './status.js';
import { usePolled } from './use-polled.js';

const MAX_WIDTH = 160;

/** Offers both kinds of experiment, and lists the session's earlier ones. */
export function ExperimentList({ session }: { session: LiveSession }) {
  const resource = usePolled<ExperimentSummary[]>(`${session.apiPath}/experiments`, (all) => all.some(isUnderWay));
  return (
    <div className="page experiments">
      <Offers session={session} />
      <h2>Earlier experiments</h2>
      <Loaded from={resource}>
        {(experiments) => (
          <nav className="experiment-rows" aria-label="Earlier experiments">
            {experiments.length === 0 && <p className="quiet">There are none on this session yet.</p>}
            {experiments.map((experiment) => (
              <Row key={experiment.session} experiment={experiment} href={session.href} />
            ))}
          </nav>
        )}
      </Loaded>
    </div>
  );
}

function Offers({ session: { events, href } }: { session: LiveSession }) {
  const latest = events.findLast((event) => event.type === 'request/sent')?.data.n;
  const [typed, setTyped] = useState<string>();
  const n = typed || latest || 1;
  return (
    <>
      <div className="title">
        <div>
          <h2>What made the model do that?</h2>
          <p className="quiet">Send a past request again, and see. No tool runs, and the session stays as it is.</p>
        </div>
        <NumberField label="Request" value={typed ?? String(n)} max={latest} onChange={setTyped} />
      </div>
      <div className="offers">
        <Link href={`${href}/whatif/${n}`}>
          <b>What if…</b>
          Leave a part out, change its text or ask another model. See the answers beside the original.
        </Link>
        <Link href={`${href}/bisect/${n}`}>
          <b>Find the cause…</b>
          Name a behaviour. A search takes parts out until it has the lines that the behaviour needs.
        </Link>
      </div>
    </>
  );
}

function Row({ experiment, href }: { experiment: ExperimentSummary; href: string }) {
  const { session, request, model, sent, usage, createdAt, status } = experiment;
  const facts = [`Request ${request}`, oneLine(model), `${sent} sent`, describeCost(usage.usd)];
  return (
    <Link href={`${href}/experiments/${session}`}>
      <b>{oneLine(describeQuestion(experiment), MAX_WIDTH)}</b>
      <Status status={status} />
      <span>{oneLine(describeOutcome(experiment), MAX_WIDTH)}</span>
      <small>{[...facts, timeAgo(createdAt, Date.now())].join(' · ')}</small>
    </Link>
  );
}

function describeQuestion({ question, kind }: ExperimentSummary): string {
  if (!question) return kind;
  if (question.kind === 'bisect') return `Find the cause: ${question.match ?? question.judge}`;

  const changes = question.edits.map((edit) => `${edit.text === undefined ? 'without' : 'new'} ${selectorOf(edit)}`);
  return `What if: ${changes.join(', ') || 'the same request'}`;
}

function describeOutcome({ kind, findings, answers, original }: ExperimentSummary): string {
  if (findings) return findings.causes.map(describeCause).join('; ') || describeEnding(findings);
  if (kind !== 'whatif' || answers.length === 0) return '';

  const total = counted(countAnswers(answers), 'answer');
  if (!original) return total;
  const same = answers.find(({ text }) => text === answerText(original))?.count ?? 0;
  return `${total}, ${same} as the original`;
}
