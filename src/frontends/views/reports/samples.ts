import { callText } from '../../../events/texts.js';
import type { Answer } from '../../../events/vocabulary.js';
import { type Line, styled } from '../layout.js';

/** Samples that say the same. */
export interface AnswerGroup<Sample extends Answer = Answer> {
  text: string;
  count: number;
  first: Sample;
}

/** An answer as people read it, with its calls after its text. */
export function answerText({ text, calls }: Answer): string {
  return [text.trim(), ...calls.map((call) => `→ ${callText(call)}`)].filter(Boolean).join('\n');
}

/** Groups equal answers, the most frequent first. */
export function groupAnswers<Sample extends Answer>(samples: readonly Sample[]): AnswerGroup<Sample>[] {
  const groups = new Map<string, AnswerGroup<Sample>>();
  for (const sample of samples) {
    const text = answerText(sample);
    const group = groups.get(text) ?? { text, count: 0, first: sample };
    groups.set(text, { ...group, count: group.count + 1 });
  }
  return [...groups.values()].sort((a, b) => b.count - a.count);
}

/** The original answer, and then each different answer among the samples with how often it came. */
export function answersBesideOriginal(original: Answer | null, samples: readonly Answer[]): Line[] {
  const originalText = original && answerText(original);
  const groupLines = groupAnswers(samples).flatMap(({ text, count }) => {
    const heading = `${count} of ${samples.length}`;
    return text === originalText ? [headingLine(`${heading}: as the original`), ''] : answerLines(heading, text);
  });
  return [...answerLines('Original', originalText ?? '(The request got no answer.)'), ...groupLines];
}

const headingLine = (heading: string): Line => styled('cyan', `── ${heading}`);

function answerLines(heading: string, text: string): Line[] {
  // Indented, no text can pass for a heading.
  return [headingLine(heading), (text || '(empty)').replace(/^(?=.)/gm, '   '), ''];
}
