import { describeIssues, VerbatimError } from '../../events/errors.js';
import { parseObject } from '../../events/json.js';
import { type Limits, type Nesting, nesting } from '../../events/settings.js';
import type { Environment } from '../../platform/files/home.js';

/** Tells a Verbatim that one of an agent's commands starts how deep it is, and which limits it is under. */
const VARIABLE = 'VERBATIM_LIMITS';

/** The variable for the commands of an agent. `depth` is that of a Verbatim which they start. */
export function nestingVariable(depth: number, limits: Limits): Record<string, string> {
  return { [VARIABLE]: JSON.stringify({ depth, ...limits }) };
}

/** Gives nothing if this process was not started by an agent. */
export function readNesting(env: Environment): Nesting | undefined {
  const text = env[VARIABLE];
  if (!text) return undefined;
  const { data, error } = nesting.safeParse(parseObject(text));
  if (error) throw new VerbatimError('usage', `${VARIABLE} is wrong: ${describeIssues(error.issues)}.`);
  return data;
}
