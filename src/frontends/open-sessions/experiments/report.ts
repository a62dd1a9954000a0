import { wasImported } from '../../../archive/exports/import-mark.js';
import { REASONING } from '../../../codecs/edit-text.js';
import { indexedSession } from '../../../core/log/catalog.js';
import { parseRecord } from '../../../events/record.js';
import type { Edit, Problem } from '../../../events/vocabulary.js';
import type { BisectProgress } from '../../../experiments/bisect/logged-search.js';
import type { Findings } from '../../../projections/questions/bisection.js';
import type { ExperimentRecord, Sample } from '../../../projections/questions/experiment.js';
import type { Store } from '../../../seams/store.js';
import { groupCauses } from '../../views/reports/bisect.js';
import { removalsOfCauses, selectorOf } from '../../views/reports/experiments.js';
import { type AnswerGroup, groupAnswers } from '../../views/reports/samples.js';
import { loggedFindings } from './logged-findings.js';
import { type Question, question } from './plan.js';

/** What this process knows of an experiment that it has run, beyond the log. */
export interface RunState {
  isRunning: boolean;
  progress?: BisectProgress;
  /** What a search had found when it stopped. Only a finished one logs its findings. */
  findings?: Findings;
}

/** An experiment, as a list shows it. */
export interface ExperimentSummary extends Omit<ExperimentRecord, 'probes' | 'sideQuestions' | 'question' | 'result'> {
  /** It is missing if this release does not know the kind of experiment. */
  question?: Question;
  /** `elsewhere` is running in another process. */
  status: 'running' | 'elsewhere' | 'stopped' | 'done';
  /** The answers to a `whatif`, or a search's answers with nothing taken out. */
  answers: AnswerGroup<Sample>[];
  findings?: Findings;
}

/** An experiment, as its own page shows it. */
export interface ExperimentReport extends ExperimentSummary {
  progress?: BisectProgress;
  /** For each group of causes, the answers without it. */
  answersWithout: AnswerGroup<Sample>[][];
  /** The limit or the failure that has stopped it. */
  problem?: Problem;
  isImported: boolean;
}

export async function summarize(store: Store, record: ExperimentRecord, run?: RunState): Promise<ExperimentSummary> {
  const { probes, sideQuestions: _sideQuestions, question: asked, result: _result, ...facts } = record;
  const status = await readStatus(store, record, run);
  return {
    ...facts,
    question: question.safeParse({ ...asked, kind: record.kind }).data,
    status,
    answers: groupAnswers(probes[0]?.samples ?? []),
    findings: status === 'stopped' ? run?.findings : loggedFindings(record),
  };
}

export async function report(store: Store, record: ExperimentRecord, run?: RunState): Promise<ExperimentReport> {
  const summary = await summarize(store, record, run);
  const groups = groupCauses(summary.findings?.causes ?? []);
  return {
    ...summary,
    progress: run?.isRunning ? run.progress : undefined,
    answersWithout: groups.map((group) => answersWithout(record, removalsOfCauses(group))),
    problem: summary.status === 'stopped' ? await readProblem(store, record.session) : undefined,
    isImported: await wasImported(store, record.session),
  };
}

async function readStatus(
  store: Store,
  record: ExperimentRecord,
  run?: RunState,
): Promise<ExperimentSummary['status']> {
  if (record.result) return 'done';
  if (run?.isRunning) return 'running';
  return (await indexedSession(store, record.session))?.isOpen ? 'elsewhere' : 'stopped';
}

async function readProblem(store: Store, session: string): Promise<Problem | undefined> {
  const head = await store.head(session);
  const [last] = (await store.read(session, (head?.seq ?? 1) - 1, 1)).map((record) => parseRecord(record));
  return last?.type === 'turn/ended' ? last.data.error : undefined;
}

/** Every probe of a search goes without the reasoning, so that edit tells none from another. */
function answersWithout({ probes }: ExperimentRecord, removals: Edit[]): AnswerGroup<Sample>[] {
  const keyOf = (edits: Edit[]) =>
    edits
      .filter(({ part }) => part !== REASONING)
      .map(selectorOf)
      .sort()
      .join();
  const wanted = keyOf(removals);
  return groupAnswers(probes.find(({ edits }) => keyOf(edits) === wanted)?.samples ?? []);
}
