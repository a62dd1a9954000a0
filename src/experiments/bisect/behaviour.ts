import { VerbatimError } from '../../events/errors.js';
import { providerName } from '../../events/model-name.js';
import type { Answer } from '../../events/vocabulary.js';
import type { Estimate } from '../estimate.js';
import type { Experiment } from '../experiment.js';
import type { ModelChoice } from '../model-choice.js';
import type { PreparedRequest } from '../prepare.js';
import { estimateJudging, judgeAnswer } from './judge.js';
import { compilePattern, matchesAnswer } from './pattern.js';

const MAX_CHARACTERS = 10_000;

/** How to recognise the behaviour in an answer. Give either `match` or `judge`. */
export interface BehaviourOptions {
  /** A regular expression, which is tried on the answer's text and on each of its calls. */
  match?: string;
  ignoreCase?: boolean;
  /** A question about the answer, to which a model says yes if it shows the behaviour. */
  judge?: string;
  /** The judging model, as `<provider>/<id>`. The default is the model that the probes ask. */
  judgeModel?: string;
  judgeBaseUrl?: string;
}

/** What a search looks for in each answer. */
export interface Behaviour {
  /** It is logged, and a stopped search goes on only for the same question. */
  question: Record<string, unknown>;
  isIn(answer: Answer, experiment: Experiment): Promise<boolean>;
  /** What it costs to look at so many answers, if that costs anything. */
  estimate?(answers: number): Estimate;
}

/** Refuses options that do not name exactly one behaviour. */
export function checkBehaviour({ match, ignoreCase, judge, judgeModel, judgeBaseUrl }: BehaviourOptions): void {
  if ((match === undefined) === (judge === undefined)) {
    throw new VerbatimError('usage', 'Name the behaviour with either --match <regex> or --judge <question>.');
  }
  const text = match ?? judge;
  if (typeof text !== 'string' || text.trim() === '' || text.length > MAX_CHARACTERS) {
    throw new VerbatimError(
      'usage',
      `The pattern or the question must be a text of 1 to ${MAX_CHARACTERS} characters.`,
    );
  }
  if (judge === undefined && (judgeModel ?? judgeBaseUrl) !== undefined) {
    throw new VerbatimError('usage', '--judge-model and --judge-base-url need --judge.');
  }
  if (match === undefined && ignoreCase) throw new VerbatimError('usage', '--ignore-case needs --match.');
}

/** Readies the pattern or the judge of options that have been checked. */
export async function prepareBehaviour(
  prepared: PreparedRequest,
  options: BehaviourOptions & ModelChoice,
): Promise<Behaviour> {
  const { match = '', ignoreCase = false, judge: question } = options;
  if (question === undefined) {
    const pattern = compilePattern(match, ignoreCase);
    return { question: { match, ignoreCase }, isIn: async (answer) => matchesAnswer(pattern, answer) };
  }

  const judge = { question, target: await findJudge(prepared, options) };
  return {
    question: { judge: question, judgeModel: judge.target.setup.settings.model },
    isIn: (answer, experiment) => judgeAnswer(experiment, judge, answer),
    estimate: (answers) => estimateJudging(prepared, judge, answers),
  };
}

function findJudge(prepared: PreparedRequest, { judgeModel, judgeBaseUrl, baseUrl }: BehaviourOptions & ModelChoice) {
  const probed = prepared.target.setup.settings.model;
  const model = judgeModel ?? probed;
  // An address belongs to its provider. Carried over, it would be sent another provider's key.
  const sharedAddress = providerName(model) === providerName(probed) ? baseUrl : undefined;
  return prepared.findTarget({ model, baseUrl: judgeBaseUrl ?? sharedAddress });
}
