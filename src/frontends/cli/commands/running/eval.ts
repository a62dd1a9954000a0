import type { Command } from 'commander';
import type { EvalOptions, Evaluation } from '../../../../eval/evaluate.js';
import { counted } from '../../../../events/texts.js';
import type { RuntimeOptions } from '../../../../runtime/options.js';
import { dollars } from '../../../views/describe.js';
import { headerRow, type Line, numberCell, percent, table } from '../../../views/layout.js';
import { oneLine } from '../../../views/text.js';
import { collect, JSON_FLAG, type JsonFlag, parsePositive } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { INTERRUPTED, onInterrupt } from '../../interrupt.js';
import { drawBar, eraseBar } from '../../output/progress-bar.js';
import { printJson, report, show } from '../../output/terminal.js';
import { addTurnFlags, withResets } from '../../setting-flags.js';
import { withRuntime } from '../../with-runtime.js';

export const evalCommand: CommandDefinition = {
  name: 'eval',
  description: 'run tasks across presets and models, each in a fresh copy, and score them',
  declare: (command) =>
    allowRepeats(addTurnFlags(command), ['--preset', '--model'])
      .argument('<tasks>', 'a YAML file')
      .option('--repeats <n>', 'attempts at each task (default: 1)', parsePositive)
      .option('--jobs <n>', 'attempts that run at once (default: 1)', parsePositive)
      .option('--results <file>', 'where finished attempts are kept, and skipped from (default: beside the tasks)')
      .option('--export <file>', 'write the passing trajectories as chat JSON Lines')
      .option(...JSON_FLAG),
  action: evaluate,
};

type EvalFlags = EvalOptions & Pick<RuntimeOptions, 'durability'> & JsonFlag & { preset?: string[]; model?: string[] };
type EvalProgress = Parameters<NonNullable<EvalOptions['onProgress']>>[0];
type Score = Evaluation['scores'][number];

function allowRepeats(command: Command, flags: string[]): Command {
  for (const option of command.options.filter(({ long = '' }) => flags.includes(long))) {
    option.argParser(collect);
    option.description += '; may be repeated';
  }
  return command;
}

async function evaluate(tasks: string, { json, durability, preset, model, ...options }: EvalFlags): Promise<number> {
  const evaluation = await withRuntime({ durability }, (runtime) =>
    runtime
      .eval(tasks, {
        ...withResets(options),
        presets: preset,
        models: model,
        signal: onInterrupt(),
        onWarning: warningReporter(),
        onProgress: reportProgress,
      })
      .finally(eraseBar),
  );

  if (json) printJson(evaluation);
  else show(scoreTable(evaluation.scores));

  if (!evaluation.isComplete) {
    report('Cancelled. The same command goes on from here.');
    return INTERRUPTED;
  }
  report(`The results are in ${evaluation.results}.`);
  return 0;
}

/** Makes a listener that reports each warning once, although every attempt gives it again. */
function warningReporter(): (text: string) => void {
  const reported = new Set<string>();
  return (text) => {
    if (!text || reported.has(text)) return;
    reported.add(text);
    eraseBar();
    report(`Warning: ${text}`);
  };
}

function reportProgress({ done, total, passed, attempt }: EvalProgress): void {
  eraseBar();
  if (attempt) {
    const { task, preset, model, steps, session } = attempt;
    const verdict = `[${done}/${total}] ${attempt.passed ? 'pass' : 'FAIL'}`;
    report(oneLine(`${verdict} ${task}, ${preset}, ${model}: ${counted(steps, 'step')}, session ${session}`));
  } else if (done > 0) {
    report(`${done} of ${counted(total, 'attempt')} ${done === 1 ? 'is' : 'are'} in the results already.`);
  }
  drawBar(done / total, `${done}/${total}, ${passed} passed`);
}

function scoreTable(scores: Score[]): Line[] {
  const rows = scores.map((score) => [
    oneLine(score.preset),
    oneLine(score.model),
    numberCell(`${score.passed}/${score.attempts}`),
    numberCell(percent(score.passRate)),
    numberCell(score.steps.toFixed(1)),
    numberCell(percent(score.cacheHitRate)),
    numberCell(costPerSuccess(score)),
  ]);
  return table([
    headerRow('Preset', 'Model', ' Passed', ' Rate', ' Steps', ' Cache hits', ' Cost per success'),
    ...rows,
  ]);
}

function costPerSuccess({ usdPerSuccess, passed }: Score): string {
  if (usdPerSuccess !== null) return dollars(usdPerSuccess);
  return passed > 0 ? 'price unknown' : '-';
}
