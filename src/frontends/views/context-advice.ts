import { counted } from '../../events/texts.js';
import type { Advice, HourCacheAdvice, RepeatedReads, UnusedTools } from '../../projections/context/advice.js';
import { dollars } from './describe.js';
import { formatCount, type Line, styled } from './layout.js';
import { oneLine } from './text.js';

/** A piece of advice in words: what the log shows, and what to do about it. */
export interface AdviceText {
  finding: string;
  remedy: string;
}

/** Lays advice out, a finding and its remedy at a time. */
export function adviceLines(advice: Advice[]): Line[] {
  return advice.map(describeAdvice).flatMap(({ finding, remedy }) => [styled('yellow', finding), `  ${remedy}`]);
}

/** Puts a piece of advice into words. */
export function describeAdvice(advice: Advice): AdviceText {
  switch (advice.kind) {
    case 'unused-tools':
      return describeUnusedTools(advice);
    case 'repeated-reads':
      return describeRepeatedReads(advice);
    case 'hour-cache':
      return describeHourCache(advice);
  }
}

function describeLoss({ tokens, usd }: { tokens: number; usd: number | null }): string {
  return usd === null ? `${formatCount(tokens)} tokens at an unknown price` : dollars(usd);
}

function describeUnusedTools(advice: UnusedTools): AdviceText {
  const { server, tools, isServerUsed } = advice;
  const subject = `${counted(tools.length, 'tool')} of the MCP server ${oneLine(server)}`;
  return {
    finding: `${subject} ${tools.length === 1 ? 'was' : 'were'} never called, and cost ${describeLoss(advice)}.`,
    remedy: isServerUsed
      ? 'Offer only the tools that you use, or have their schemas loaded on demand.'
      : 'No tool of this server was called. Switch it off where you do not need it.',
  };
}

function describeRepeatedReads(advice: RepeatedReads): AdviceText {
  const { file, reads, repetitions } = advice;
  const cost = `The ${counted(repetitions, 'repetition')} cost ${describeLoss(advice)}.`;
  return {
    finding: `${oneLine(file)} was read ${reads} times unchanged. ${cost}`,
    remedy: 'The text was still in the context. An instruction not to read an unchanged file again may help.',
  };
}

function describeHourCache({ usd, pauses }: HourCacheAdvice): AdviceText {
  return {
    finding: `A one-hour cache would have saved ${dollars(usd)}, over ${counted(pauses, 'pause')} of 5 to 60 minutes.`,
    remedy: 'That is after its dearer writes. In Verbatim, give --cache-lifetime 1h.',
  };
}
