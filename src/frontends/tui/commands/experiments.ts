import type { RequestNumber } from '../../../archive/request-number.js';
import { counted } from '../../../events/texts.js';
import type { Usage } from '../../../events/usage.js';
import type { Problem } from '../../../events/vocabulary.js';
import type { BisectProgress } from '../../../experiments/bisect/logged-search.js';
import type { Estimate } from '../../../experiments/estimate.js';
import { describeCost } from '../../views/describe.js';
import { describeStage, findingsLines } from '../../views/reports/bisect.js';
import { describeEstimate } from '../../views/reports/experiments.js';
import { answersBesideOriginal } from '../../views/reports/samples.js';
import { oneLine } from '../../views/text.js';
import type { TerminalApp } from '../app.js';
import { NO_OR_YES } from '../input/forms.js';
import type { Display } from '../screen/display.js';

const REQUEST_AND_REST = /^(last|[1-9]\d{0,8})(?:\s+(.*))?$/s;
const MAX_LABEL_WIDTH = 40;
const MAX_HINT_WIDTH = 60;
const NO_PART = 'nothing';

/** Sends a request again without the parts that the user names or picks, and prints the answers below the original. */
export async function whatIf(app: TerminalApp, text: string): Promise<void> {
  const { sessions, display, current } = app;
  const { id } = current;
  const { n, rest } = parseRequest(text, '/whatif last, or /whatif 3 12:2 tool:bash');
  const names = rest || (await pickPart(app, n));
  if (!names) return;

  const options = { ...sessions.experiments.config, without: names === NO_PART ? [] : names.split(/\s+/) };
  const { estimate } = await sessions.runtime.whatif(id, n, { ...options, dryRun: true });
  if (!(await confirm(display, estimate))) return;

  const result = await sessions.runtime.whatif(id, n, { ...options, signal: current.commandSignal });
  display.print(answersBesideOriginal(result.original, result.samples));
  printEnd(display, result);
}

/** Searches a request for the cause of what a pattern matches. */
export async function bisect({ sessions, display, current }: TerminalApp, text: string): Promise<void> {
  const { id } = current;
  const example = '/bisect last git push .*--force';
  const { n, rest: match } = parseRequest(text, example);
  if (!match) throw new Error(`Give a pattern for the behaviour, as in ${example}`);

  const options = { ...sessions.experiments.config, match };
  const { estimate } = await sessions.runtime.bisect(id, n, { ...options, dryRun: true });
  if (!(await confirm(display, estimate))) return;

  const watched = { signal: current.commandSignal, onProgress: stagePrinter(display) };
  const result = await sessions.runtime.bisect(id, n, { ...options, ...watched });
  display.print(findingsLines(result));
  printEnd(display, result);
}

function parseRequest(text: string, example: string): { n: RequestNumber; rest: string } {
  const [, n, rest = ''] = REQUEST_AND_REST.exec(text) ?? [];
  if (!n) throw new Error(`Begin with the number of a request, or with last, as in ${example}`);
  return { n: n === 'last' ? n : Number(n), rest };
}

/** The latest parts come first. */
async function pickPart({ sessions, display, current }: TerminalApp, n: RequestNumber): Promise<string | undefined> {
  const parts = await sessions.runtime.parts(current.id, n);
  const options = parts.toReversed().map(({ id, label, text }) => ({
    value: id,
    label: oneLine(`${id} ${label}`, MAX_LABEL_WIDTH),
    hint: oneLine(text, MAX_HINT_WIDTH),
  }));
  return display.ask({
    title: 'Leave out which part? Type to narrow the list.',
    options: [...options, { value: NO_PART, hint: 'Send the request as it was' }],
  });
}

async function confirm(display: Display, estimate: Estimate): Promise<boolean> {
  display.printNote(`${describeEstimate(estimate)} They go to ${oneLine(estimate.baseUrl)}.`);
  const answer = await display.ask({ title: 'Send them?', options: NO_OR_YES });
  display.printNote(answer === 'yes' ? 'Sending. Esc stops it.' : 'Nothing was sent.');
  return answer === 'yes';
}

function stagePrinter(display: Display): (progress: BisectProgress) => void {
  let shown: string | undefined;
  return ({ stage, found, sent, maxRequests, isInOriginal }) => {
    if (!shown && isInOriginal === false) display.printNote('The original answer does not show this behaviour.');

    const text = describeStage(stage, found);
    if (text !== shown) display.printNote(`${text}: ${sent} of at most ${counted(maxRequests, 'request')}`);
    shown = text;
  };
}

function printEnd(display: Display, result: { session: string | null; usage: Usage; stopped?: Problem }): void {
  const { session, usage, stopped } = result;
  const totals = `${counted(usage.requests, 'answer')}, ${describeCost(usage.usd)}`;
  display.printNote(`Experiment ${session}: ${totals}. No tool was run.`);
  if (!stopped) return;

  const isAtLimit = stopped.code === 'max_requests' || stopped.code === 'max_cost';
  const wayOn = isAtLimit ? '"verbatim web" can go on with a higher one.' : 'The same command goes on from here.';
  display.printNote(`${oneLine(stopped.message)} ${wayOn}`);
}
