import { counted } from '../../../events/texts.js';
import type { Advice, HourCacheAdvice, RepeatedReads, UnusedTools } from '../../../projections/context/advice.js';
import { dollars } from '../describe.js';
import { formatCount, type Line, styled } from '../layout.js';
import { oneLine } from '../text.js';

/** A piece of advice in words: what the log shows, and what to do about it. */
export interface AdviceText {
  finding: string;
  remedy: string;
}

const MAX_FINDINGS = 4;

/** Lays advice out. Findings that have the same remedy stand together, and a long list keeps only its largest. */
export function adviceLines(advice: Advice[], showsAll = false): Line[] {
  const texts = advice.map(describeAdvice);
  return [...new Set(texts.map(({ remedy }) => remedy))].flatMap((remedy) => {
    const findings = texts.filter((text) => text.remedy === remedy).map(({ finding }) => styled('yellow', finding));
    const shown = showsAll ? findings : findings.slice(0, MAX_FINDINGS);
    const rest = findings.length - shown.length;
    return [...shown, ...(rest > 0 ? [styled('dim', `${rest} more (--all shows them)`)] : []), `  ${remedy}`];
  });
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
      : 'Switch off a server none of whose tools you call.',
  };
}

function describeRepeatedReads(advice: RepeatedReads): AdviceText {
  const { file, reads, repetitions } = advice;
  const subject = repetitions === 1 ? 'The second read' : `The ${repetitions} repetitions`;
  return {
    finding: `${oneLine(file)} was read ${reads} times unchanged. ${subject} cost ${describeLoss(advice)}.`,
    remedy: 'The text was still in the context. An instruction not to read an unchanged file again may help.',
  };
}

function describeHourCache({ usd, pauses }: HourCacheAdvice): AdviceText {
  return {
    finding: `A one-hour cache would have saved ${dollars(usd)}, over ${counted(pauses, 'pause')} of 5 to 60 minutes.`,
    remedy: 'That is after its dearer writes. In Verbatim, give --cache-lifetime 1h.',
  };
}
