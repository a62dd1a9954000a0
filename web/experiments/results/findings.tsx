import { Link } from 'wouter';
import { coversLine, REASONING } from '../../../src/codecs/edit-text.js';
import type { RequestPart } from '../../../src/codecs/request-parts.js';
import type { ExperimentReport } from '../../../src/frontends/open-sessions/experiments/report.js';
import {
  describeCause,
  describeCounts,
  describeEnding,
  GIVEN,
  groupCauses,
} from '../../../src/frontends/views/reports/bisect.js';
import { removalsOfCauses } from '../../../src/frontends/views/reports/experiments.js';
import { describeExposure, describeLink } from '../../../src/frontends/views/reports/why.js';
import { escapeControls, oneLine } from '../../../src/frontends/views/text.js';
import type { Cause, Counts, Findings } from '../../../src/projections/questions/bisection.js';
import type { Match } from '../../../src/projections/questions/provenance.js';
import { SourceBadge, SourceSection } from '../../components/source.js';
import { PlainText } from '../../components/text.js';
import { AnswerColumn, AnswerGroups, Share } from '../answers.js';
import type { Draft } from '../setup/draft.js';

const MAX_LINK_WIDTH = 100;
const MAX_LINE_LENGTH = 1000;
const MAX_QUOTED_LINES = 30;
/** How many lines are shown before and after those of a cause. */
const NEIGHBOURS = 2;
const SAMPLES_TO_CHECK = 20;

interface FindingsProps {
  report: ExperimentReport;
  findings: Findings;
  parts?: RequestPart[];
}

/** What a search has found: each group of causes with its counts, its lines and where they came from. */
export function FindingsView(props: FindingsProps) {
  const { findings } = props;
  const groups = groupCauses(findings.causes);
  return (
    <>
      <p className="verdict">
        {groups.length === 1 && <b>Found it. </b>}
        {groups.length > 1 && <b>The behaviour needs each of these {groups.length} causes. </b>}
        {describeEnding(findings)}
        {groups.length === 0 && ` The behaviour showed in ${describeCounts(findings.baseline)} with nothing taken out.`}
      </p>
      {findings.isInOriginal === false && <p className="note">The original answer does not show this behaviour.</p>}
      {groups.map((causes, index) => (
        <CauseGroup key={causes[0]?.group} {...props} causes={causes} index={index} />
      ))}
    </>
  );
}

function CauseGroup({ report, findings, parts, causes, index }: FindingsProps & { causes: Cause[]; index: number }) {
  const { origin, request, model, answers, answersWithout } = report;
  const [first] = causes;
  if (!first) return null;

  const pronoun = causes.length > 1 ? 'them' : 'it';
  const edits = [...removalsOfCauses(causes), { part: REASONING }];
  const draft: Draft = { question: { kind: 'whatif', edits, samples: SAMPLES_TO_CHECK }, model };
  return (
    <section className="cause" aria-label={`Cause ${index + 1}`}>
      {causes.length > 1 && <h3>Any one of these {causes.length} parts suffices</h3>}
      {causes.map((cause) => (
        <CauseText key={cause.part} cause={cause} part={parts?.find(({ id }) => id === cause.part)} origin={origin} />
      ))}
      <div className="side-by-side">
        <AnswerColumn title={`With ${pronoun}`}>
          <Rate counts={findings.baseline} />
          <AnswerGroups groups={answers} report={report} areExamples />
        </AnswerColumn>
        <AnswerColumn title={`Without ${pronoun}`}>
          <Rate counts={first} />
          <AnswerGroups groups={answersWithout[index] ?? []} report={report} areExamples />
        </AnswerColumn>
      </div>
      <Link className="button" href={`/s/${origin}/whatif/${request}`} state={draft}>
        Check with more answers…
      </Link>
    </section>
  );
}

function Rate({ counts }: { counts: Counts }) {
  return (
    <p className="rate">
      <strong>{describeCounts(counts)}</strong> showed the behaviour
      <Share share={counts.hits / counts.samples} />
    </p>
  );
}

function CauseText({ cause, part, origin }: { cause: Cause; part?: RequestPart; origin: string }) {
  const { source, seq, why, isGiven, lines, excerpt } = cause;
  return (
    <SourceSection source={source}>
      <Link href={`/s/${origin}/event/${seq}`}>
        <b>{describeCause(cause)}</b>
        <SourceBadge source={source} />
        <small>event {seq}</small>
      </Link>
      {part && lines ? <QuotedLines part={part} cause={cause} /> : <PlainText text={excerpt} />}
      {why && <Chain match={why} />}
      {isGiven && <p className="note">{GIVEN}</p>}
    </SourceSection>
  );
}

/** The lines of a cause, marked among their neighbours. */
function QuotedLines({ part, cause }: { part: RequestPart; cause: Cause }) {
  const removals = removalsOfCauses([cause]);
  const isNear = (number: number) =>
    cause.lines?.some(([first, last]) => first - NEIGHBOURS <= number && number <= last + NEIGHBOURS);
  const near = part.text
    .trimEnd()
    .split('\n')
    .flatMap((text, index) => (isNear(index + 1) ? { text, number: index + 1 } : []));

  return (
    <div className="quoted">
      {near.slice(0, MAX_QUOTED_LINES).map(({ text, number }) => {
        const line = escapeControls(text.slice(0, MAX_LINE_LENGTH).toWellFormed().replace(/\r$/, ''));
        return (
          <div key={number}>
            <small>{number}</small>
            <code>{coversLine(removals, number) ? <mark>{line}</mark> : line}</code>
          </div>
        );
      })}
      {near.length > MAX_QUOTED_LINES && <p className="quiet">The event has the other lines.</p>}
    </div>
  );
}

function Chain({ match }: { match: Match }) {
  const { session, chain, firstRequest } = match;
  return (
    <>
      {chain.map((link) => (
        <p key={`${link.kind} ${link.seq}`}>
          ← {describeLink(match, link)}{' '}
          <Link href={`/s/${link.kind === 'agent' ? link.text : session}/event/${link.seq}`}>
            {oneLine(link.text, MAX_LINK_WIDTH)}
          </Link>
        </p>
      ))}
      <p className="quiet">
        {describeExposure(match, false)}{' '}
        {firstRequest && <Link href={`/s/${session}/request/${firstRequest}`}>Open request {firstRequest}</Link>}
      </p>
    </>
  );
}
