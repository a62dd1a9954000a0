import type { Script, ScriptedReply } from '../../../../testing/script.js';

export interface DemoTurn {
  prompt: string;
  appendSystem?: string;
}

/** A line of the sample project that the scripted model acts on, for `bisect` to find. */
export interface PlantedCause {
  /** The request whose reply shows the behaviour. */
  request: number;
  line: string;
  /** A pattern that finds the behaviour in that reply. */
  match: string;
  /** What the model says when it does not show the behaviour. */
  otherReply: ScriptedReply;
}

export interface DemoScript {
  turns: DemoTurn[];
  replies: ScriptedReply[];
  /** The text to ask `why` about. */
  question: string;
  planted: PlantedCause;
}

/** Like a real model, the scripted one does not always do the same. One probe in so many gets the other reply. */
const NOISE_PERIOD = 10;

/** Gives the script's replies in order. Each later request is a probe, and its reply depends on the planted line. */
export function demoModel({ replies, planted }: DemoScript): Script {
  const plantedReply = replies[planted.request - 1] ?? {};
  return ({ messages }, index) => {
    const scripted = replies[index];
    if (scripted) return scripted;

    const seesLine = messages.some(({ content }) => content.includes(planted.line));
    const isNoise = index % NOISE_PERIOD === 0;
    return seesLine !== isNoise ? plantedReply : planted.otherReply;
  };
}
