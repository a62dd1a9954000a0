import { callText } from '../../events/texts.js';
import type { Answer } from '../../events/vocabulary.js';
import { type Line, styled } from './layout.js';

/** Samples that say the same. */
export interface AnswerGroup {
  text: string;
  count: number;
}

/** An answer as people read it, with its calls after its text. */
export function answerText({ text, calls }: Answer): string {
  return [text.trim(), ...calls.map((call) => `→ ${callText(call)}`)].filter(Boolean).join('\n');
}

/** Groups equal answers, the most frequent first. */
export function groupAnswers(samples: readonly Answer[]): AnswerGroup[] {
  const counts = new Map<string, number>();
  for (const text of samples.map(answerText)) counts.set(text, (counts.get(text) ?? 0) + 1);
  return [...counts].map(([text, count]) => ({ text, count })).sort((a, b) => b.count - a.count);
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
