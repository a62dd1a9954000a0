import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { callText } from '../../src/events/texts.js';
import type { Answer } from '../../src/events/vocabulary.js';
import { type AnswerGroup, answerText } from '../../src/frontends/views/samples.js';
import type { Sample } from '../../src/projections/questions/experiment.js';
import { PlainText } from '../components/text.js';
import { countAnswers } from './status.js';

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
  original: Answer | null;
  /** The id of the session that holds the probes. */
  experiment: string;
}

/** Each different answer with how often it came. */
export function AnswerGroups({ groups, original, experiment }: GroupsProps) {
  const total = countAnswers(groups);
  const originalText = original && answerText(original);
  return groups.map(({ text, count, first }) => (
    <article key={first.request} className="answer">
      <header>
        <b>
          {count} of {total}
        </b>
        <Share share={count / total} />
        {text === originalText && <span className="badge">As the original</span>}
        {first.stop === 'length' && <span className="badge bad">Cut off</span>}
        <Link href={`/s/${experiment}/request/${first.request}`}>Open the probe</Link>
      </header>
      <AnswerBody answer={first} />
    </article>
  ));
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
