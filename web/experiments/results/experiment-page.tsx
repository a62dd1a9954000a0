import { Link } from 'wouter';
import type { RequestPart } from '../../../src/codecs/request-parts.js';
import type { ExperimentReport } from '../../../src/frontends/open-sessions/experiments/report.js';
import { costCell } from '../../../src/frontends/views/describe.js';
import { formatCount } from '../../../src/frontends/views/layout.js';
import { escapeControls, oneLine } from '../../../src/frontends/views/text.js';
import { ErrorMessage, Loaded } from '../../components/feedback.js';
import { Figures } from '../../components/figures.js';
import type { LiveSession } from '../../data/use-live-session.js';
import { useResource } from '../../data/use-resource.js';
import { AnswerColumn, AnswerGroups, OriginalAnswer } from '../answers.js';
import { Heading } from '../heading.js';
import type { Draft } from '../setup/draft.js';
import { countAnswers, isUnderWay, Status } from '../status.js';
import { usePolled } from '../use-polled.js';
import { EditList } from './edit-list.js';
import { FindingsView } from './findings.js';
import { RunControls } from './run-controls.js';

/** One experiment, running or not. All that it shows comes from the server, so a reload loses nothing. */
export function ExperimentPage({ session, id }: { session: LiveSession; id: string }) {
  const resource = usePolled<ExperimentReport>(`/experiments/${encodeURIComponent(id)}`, isUnderWay);
  const { value } = resource;
  const parts = useResource<RequestPart[]>(value && `/sessions/${value.origin}/requests/${value.request}/parts`).value;

  return (
    <Loaded from={resource}>
      {(report) => (
        <div className="page experiments">
          <Title report={report} href={session.href} />
          <ErrorMessage text={resource.error} />
          {report.isImported && <p className="note">This experiment was imported. Anyone may have written it.</p>}
          <RunControls report={report} parts={parts} onChange={resource.reload} />
          {report.question?.kind === 'whatif' && (
            <EditList edits={report.question.edits} parts={parts} href={`/s/${report.origin}`} />
          )}
          {report.findings && <FindingsView report={report} findings={report.findings} parts={parts} />}
          {!report.findings?.causes.length && <Comparison report={report} />}
        </div>
      )}
    </Loaded>
  );
}

function Title({ report, href }: { report: ExperimentReport; href: string }) {
  const { question, origin, request, model, status, sent, usage } = report;
  const draft: Draft = { question, model };
  return (
    <div className="title">
      <div>
        <Link className="aside" href={`${href}/experiments`}>
          ← All experiments
        </Link>
        <Heading>
          <TitleText report={report} />
        </Heading>
        <p className="quiet">
          <span role="status">
            <Status status={status} />
          </span>{' '}
          · <Link href={`/s/${origin}/request/${request}`}>request {request}</Link> · {oneLine(model)}
        </p>
      </div>
      <Figures values={{ Sent: formatCount(sent), Spent: costCell(usage.usd) }} />
      {question && (
        <Link className="button" href={`/s/${origin}/${question.kind}/${request}`} state={draft}>
          Change and run again
        </Link>
      )}
    </div>
  );
}

function TitleText({ report: { question, kind } }: { report: ExperimentReport }) {
  if (!question) return oneLine(kind);
  if (question.kind === 'whatif') return 'What if';
  if (question.judge) return `The cause of a yes to “${escapeControls(question.judge)}”`;
  return (
    <>
      The cause of <code>{escapeControls(question.match ?? '')}</code>
    </>
  );
}

function Comparison({ report }: { report: ExperimentReport }) {
  const { original, answers, origin, request, kind } = report;
  return (
    <div className="side-by-side">
      <AnswerColumn title="In the session">
        <OriginalAnswer answer={original} href={`/s/${origin}/request/${request}`} />
      </AnswerColumn>
      <AnswerColumn title={kind === 'whatif' ? 'In the experiment' : 'With nothing taken out'}>
        <AnswerGroups groups={answers} report={report} />
        {countAnswers(answers) === 0 && <p className="quiet">There is no answer yet.</p>}
      </AnswerColumn>
    </div>
  );
}
