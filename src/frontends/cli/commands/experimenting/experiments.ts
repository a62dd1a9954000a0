import type { ExperimentRecord } from '../../../../projections/questions/experiment.js';
import { costCell } from '../../../views/describe.js';
import { headerRow, type Line, numberCell, table } from '../../../views/layout.js';
import { oneLine, timeAgo } from '../../../views/text.js';
import { JSON_FLAG, type JsonFlag, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { print, printJson, show } from '../../output/terminal.js';
import { withRuntime } from '../../with-runtime.js';

const QUESTION_WIDTH = 60;

export const experimentsCommand: CommandDefinition = {
  name: 'experiments',
  givesWay: true,
  description: "list the experiments on a session's requests",
  declare: (command) => command.argument('<session>', SESSION).option(...JSON_FLAG),
  action: listExperiments,
};

async function listExperiments(session: string, { json }: JsonFlag): Promise<number> {
  const records = await withRuntime({}, (runtime) => runtime.experiments(session));
  if (json) printJson(records);
  else if (records.length > 0) show(experimentTable(records));
  else print('The session has no experiments. "verbatim whatif" starts one.');
  return 0;
}

function experimentTable(records: ExperimentRecord[]): Line[] {
  const rows = records.map(({ session, createdAt, kind, request, model, sent, usage, result, question }) => [
    session,
    timeAgo(createdAt, Date.now()),
    oneLine(kind),
    numberCell(String(request)),
    oneLine(model),
    numberCell(String(sent)),
    numberCell(costCell(usage.usd)),
    result ? 'done' : 'unfinished',
    oneLine(JSON.stringify(question), QUESTION_WIDTH),
  ]);
  const names = ['SESSION', 'STARTED', 'KIND', ' REQUEST', 'MODEL', ' SENT', ' COST', 'STATUS', 'QUESTION'];
  return table([headerRow(...names), ...rows]);
}
