import { describeIssues, VerbatimError } from '../../events/errors.js';
import { type Tags, tags } from '../../events/tags.js';

/** Checks the tags that a question asks for. A wrong filter would otherwise just find nothing. */
export function checkTagFilter(wanted: Tags | undefined): void {
  const { error } = tags.optional().safeParse(wanted);
  if (error) throw new VerbatimError('usage', `Wrong tags: ${describeIssues(error.issues)}.`);
}
