import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { callText, counted } from '../../src/events/texts.js';
import type { Answer } from '../../src/events/vocabulary.js';
import type { ExperimentSummary } from '../../src/frontends/open-sessions/experiments/report.js';
import { type AnswerGroup, answerText } from '../../src/frontends/views/reports/samples.js';
import type { Sample } from '../../src/projections/questions/experiment.js';
import { MoreButton } from '../components/controls.js';
import { PlainText } from '../components/text.js';
import { countAnswers } from './status.js';

const FIRST_ANSWERS = 20;
const FIRST_EXAMPLES = 2;

/** One of the columns that stand side by side. */
export function AnswerColumn({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="answer-column" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

export function OriginalAnswer({ answer, href }: { answer: Answer | null; href: string }) {
  return (
    <article className="answer original">
      <header>
        <b>Original</b>
        <Link href={href}>Open the request</Link>
      </header>
      {answer ? <AnswerBody answer={answer} /> : <p className="quiet">The request got no answer.</p>}
    </article>
  );
}

interface GroupsProps {
  groups: AnswerGroup<Sample>[];
  report: ExperimentSummary;
  /** Whether the answers only illustrate a count that stands above them. */
  areExamples?: boolean;
}

/** Each different answer with how often it came. */
export function AnswerGroups({ groups, report: { origin, session, original }, areExamples }: GroupsProps) {
  const [limit, setLimit] = useState(areExamples ? FIRST_EXAMPLES : FIRST_ANSWERS);
  const total = countAnswers(groups);
  const originalText = original && answerText(original);

  return (
    <>
      {groups.slice(0, limit).map(({ text, count, first }) => (
        <article key={first.request} className="answer">
          <header>
            <b>{areExamples ? counted(count, 'answer') : `${count} of ${total}`}</b>
            {!areExamples && <Share share={count / total} />}
            {text === originalText && <span className="badge">As the original</span>}
            {first.stop === 'length' && <span className="badge bad">Cut off</span>}
            <Link href={`/s/${origin}/experiments/${session}/${first.request}`}>Open the probe</Link>
          </header>
          <AnswerBody answer={first} />
        </article>
      ))}
      {groups.length > limit && (
        <MoreButton onClick={() => setLimit(Infinity)}>Show {counted(groups.length - limit, 'more answer')}</MoreButton>
      )}
    </>
  );
}

/** A bar for a figure that the text beside it also gives. */
export function Share({ share }: { share: number }) {
  return (
    <span className="share" aria-hidden>
      <i style={{ width: `${Math.min(1, share || 0) * 100}%` }} />
    </span>
  );
}

function AnswerBody({ answer: { text, calls } }: { answer: Answer }) {
  if (text.trim() === '' && calls.length === 0) return <p className="quiet">The answer is empty.</p>;
  return (
    <>
      {text.trim() !== '' && <PlainText text={text.trim()} />}
      {calls.map((call, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: calls may repeat, and they never move.
        <div key={index} className="answer-call">
          <PlainText text={`→ ${callText(call)}`} />
        </div>
      ))}
    </>
  );
}
