import { Option } from 'commander';
import type { RequestNumber } from '../../../../archive/request-number.js';
import { hasErrorCode, VerbatimError } from '../../../../events/errors.js';
import { counted } from '../../../../events/texts.js';
import { DEFAULT_SAMPLES, type WhatIf, type WhatIfOptions } from '../../../../experiments/whatif.js';
import { normalizeLineEndings, readOptionalTextFile } from '../../../../platform/files/text-file.js';
import type { ExperimentRecord } from '../../../../projections/questions/experiment.js';
import { describeCost } from '../../../views/describe.js';
import { describeEstimate } from '../../../views/reports/experiments.js';
import { answersBesideOriginal } from '../../../views/reports/samples.js';
import { collect, type JsonFlag, parsePositive } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { onInterrupt } from '../../interrupt.js';
import { drawBar, eraseBar } from '../../output/progress-bar.js';
import { printJson, report, show } from '../../output/terminal.js';
import { withRuntime } from '../../with-runtime.js';
import { numberedLines, partsTable } from './parts.js';
import { declareExperiment, reportStop } from './shared.js';

const MAX_REPLACEMENT_MIB = 8;

export const whatifCommand: CommandDefinition = {
  name: 'whatif',
  givesWay: true,
  description: 'send a past request again with a part changed, or to another model',
  declare: (command) =>
    declareExperiment(command)
      .option('--without <part>', 'leave out a part (14), lines (14:3-5) or a source; may be repeated', collect)
      .option('--replace <part=file>', "show a file's text in the place of a part or lines; may be repeated", collect)
      .option('--samples <k>', `how many answers to get (default: ${DEFAULT_SAMPLES})`, parsePositive)
      .option('--dry-run', 'show the estimate, and send nothing')
      .option('--parts', "list the request's parts, and send nothing")
      .addOption(new Option('--lines <part>', 'show a part with its line numbers, and send nothing').conflicts('json')),
  action: whatIf,
};

type WhatIfFlags = Omit<WhatIfOptions, 'replace'> & JsonFlag & { replace?: string[]; parts?: boolean; lines?: string };

async function whatIf(session: string, n: RequestNumber, flags: WhatIfFlags): Promise<number> {
  const { json, parts, lines, replace = [], samples = DEFAULT_SAMPLES, ...given } = flags;
  if (parts || lines !== undefined) return showParts(session, n, flags);

  const options: WhatIfOptions = {
    ...given,
    samples,
    replace: readReplacements(replace),
    signal: onInterrupt(),
    onEstimate: (estimate) => report(describeEstimate(estimate)),
    onProgress: progressReporter(samples),
  };
  const result = await withRuntime({}, (runtime) => runtime.whatif(session, n, options).finally(eraseBar));

  if (json) printJson(result);
  else if (result.session) showAnswers(result);
  return result.stopped ? reportStop(result.stopped) : 0;
}

async function showParts(session: string, n: RequestNumber, { json, lines }: WhatIfFlags): Promise<number> {
  const parts = await withRuntime({}, (runtime) => runtime.parts(session, n));
  if (json) printJson(parts);
  else show(lines === undefined ? partsTable(parts) : numberedLines(parts, lines));
  return 0;
}

function readReplacements(pairs: string[]): Record<string, string> {
  const texts = new Map<string, string>();
  for (const pair of pairs) {
    const [, part, file] = /^([^=]+)=(.+)$/s.exec(pair) ?? [];
    if (!part || !file) throw new VerbatimError('usage', `--replace takes <part>=<file>, and "${pair}" is not that.`);
    if (texts.has(part)) throw new VerbatimError('usage', `--replace names ${part} twice.`);
    texts.set(part, readReplacement(file));
  }
  return Object.fromEntries(texts);
}

function readReplacement(file: string): string {
  try {
    const text = readOptionalTextFile(file, MAX_REPLACEMENT_MIB);
    if (text === undefined) throw new VerbatimError('usage', `Cannot read ${file}: there is no such file.`);
    return normalizeLineEndings(text);
  } catch (error) {
    throw hasErrorCode(error, 'config') ? new VerbatimError('usage', error.message) : error;
  }
}

function progressReporter(samples: number): (record: ExperimentRecord) => void {
  let isFirstCall = true;
  return ({ session, probes, usage }) => {
    const answered = probes[0]?.samples.length ?? 0;
    if (isFirstCall && answered > 0) report(`Experiment ${session} already has ${counted(answered, 'answer')}.`);
    isFirstCall = false;
    drawBar(answered / samples, `${answered}/${samples}, ${describeCost(usage.usd)}`);
  };
}

function showAnswers({ session, original, samples, usage }: WhatIf): void {
  show(answersBesideOriginal(original, samples));
  report(`Experiment ${session}: ${counted(samples.length, 'answer')}, ${describeCost(usage.usd)}. No tool was run.`);
}
