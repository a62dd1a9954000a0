import type { RequestNumber } from '../../../../archive/request-number.js';
import { counted } from '../../../../events/texts.js';
import {
  type BisectEstimate,
  type Bisection,
  type BisectOptions,
  DEFAULT_MAX_REQUESTS,
} from '../../../../experiments/bisect/bisect.js';
import type { BisectProgress } from '../../../../experiments/bisect/logged-search.js';
import { describeCost } from '../../../views/describe.js';
import { describeStage, findingsLines } from '../../../views/reports/bisect.js';
import { describeEstimate, introduceSearch } from '../../../views/reports/experiments.js';
import type { JsonFlag } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { onInterrupt } from '../../interrupt.js';
import { drawBar, eraseBar } from '../../output/progress-bar.js';
import { canDraw, printJson, report, show } from '../../output/terminal.js';
import { withRuntime } from '../../with-runtime.js';
import { declareExperiment, reportStop } from './shared.js';

export const bisectCommand: CommandDefinition = {
  name: 'bisect',
  givesWay: true,
  description: 'find the lines of a past request that made the model do something',
  declare: (command) =>
    declareExperiment(command)
      .option('--match <regex>', "the behaviour, as a pattern over an answer's text and calls")
      .option('-i, --ignore-case', 'let the pattern match upper and lower case alike')
      .option('--judge <question>', 'the behaviour, as a question about an answer to which a model says yes')
      .option('--judge-model <provider/id>', 'the model that judges (default: the one that is asked)')
      .option('--judge-base-url <url>', "the address of the judge's server")
      .option('--dry-run', 'show the estimate, and send nothing')
      .addHelpText('after', `\nWithout --max-requests, a search stops at ${DEFAULT_MAX_REQUESTS} requests.`),
  action: findCauses,
};

async function findCauses(
  session: string,
  n: RequestNumber,
  { json, ...flags }: BisectOptions & JsonFlag,
): Promise<number> {
  const onEstimate = (estimate: BisectEstimate) => reportEstimate(estimate, flags.maxRequests);
  const options = { ...flags, signal: onInterrupt(), onEstimate, onProgress: progressReporter() };
  const result = await withRuntime({}, (runtime) => runtime.bisect(session, n, options).finally(eraseBar));

  if (json) printJson(result);
  else if (result.session) showResult(result);

  if (result.stopped) return reportStop(result.stopped);
  return flags.dryRun || result.causes.length > 0 ? 0 : 1;
}

function reportEstimate({ judge, ...probes }: BisectEstimate, maxRequests: number | undefined): void {
  report(`${introduceSearch(probes, maxRequests)} ${describeEstimate(probes)}`);
  if (judge) report(`The judge adds up to ${describeEstimate(judge)}`);
}

/** A terminal gets a bar that fills towards the limit. Anything else gets a line for each stage. */
function progressReporter(): (progress: BisectProgress) => void {
  let shownStage: string | undefined;
  return (progress) => {
    const { sent, maxRequests, usage } = progress;
    if (shownStage === undefined) reportStart(progress);

    const stage = describeStage(progress.stage, progress.found);
    const status = `${stage}: ${counted(sent, 'request')}, ${describeCost(usage.usd)}`;
    if (canDraw(process.stderr)) drawBar(Math.min(1, sent / maxRequests), status);
    else if (stage !== shownStage) report(status);
    shownStage = stage;
  };
}

function reportStart({ session, maxRequests, isInOriginal }: BisectProgress): void {
  report(`Experiment ${session} stops at ${counted(maxRequests, 'request')}. Ctrl-C stops it sooner.`);
  if (isInOriginal === false) report('The original answer does not show this behaviour. Is it the right request?');
}

function showResult(result: Bisection): void {
  const { session, usage } = result;
  show(findingsLines(result));
  report(`Experiment ${session}: ${counted(usage.requests, 'answer')}, ${describeCost(usage.usd)}. No tool was run.`);
}
