import * as z from 'zod';
import { describeIssues, VerbatimError } from './errors.js';

const MAX_TAGS = 32;
const MAX_VALUE_CHARACTERS = 256;
const TAG_NAME = /^[A-Za-z][\w.-]{0,63}$/;
const NAME_RULE = 'a tag\'s name is a letter, and then up to 63 letters, digits, ".", "_" or "-"';

/** The user's labels on a session, such as `{ user: '42' }`. The model never sees them. */
export const tags = z
  .record(z.string(), z.string().min(1).max(MAX_VALUE_CHARACTERS))
  .refine((given) => Object.keys(given).every((name) => TAG_NAME.test(name)), NAME_RULE)
  .refine((given) => Object.keys(given).length <= MAX_TAGS, `a session can have up to ${MAX_TAGS} tags`);
export type Tags = Record<string, string>;

/** Checks tags that are no part of a session's settings. A wrong filter would otherwise just find nothing. */
export function checkTags(given: Tags | undefined): void {
  const { error } = tags.optional().safeParse(given);
  if (error) throw new VerbatimError('usage', `Wrong tags: ${describeIssues(error.issues)}.`);
}

/** A session's value for a tag. It is empty if the session lacks the tag. */
export function tagValue(sessionTags: Tags | undefined, name: string): string {
  return sessionTags && Object.hasOwn(sessionTags, name) ? (sessionTags[name] ?? '') : '';
}

/** Whether a session has every one of the wanted tags. */
export function hasTags(sessionTags: Tags | undefined, wanted: Tags): boolean {
  return Object.entries(wanted).every(([name, value]) => tagValue(sessionTags, name) === value);
}

/** Gives the name in a grouping such as `tag:user`, or nothing if the grouping is not by a tag. */
export function groupingTag(by: string | undefined): string | undefined {
  const name = String(by).match(/^tag:(.*)$/)?.[1];
  return name && TAG_NAME.test(name) ? name : undefined;
}

/** Writes tags as the flag `--tag` takes them. */
export function describeTags(sessionTags: Tags = {}): string {
  return Object.entries(sessionTags)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ');
}
