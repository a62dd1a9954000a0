import { counted } from '../../../events/texts.js';
import type { EventOf } from '../../../events/vocabulary.js';
import { timeAgo } from '../text.js';
import { NOT_UNDONE, showPath } from './file-changes.js';

/** What can go back to before a prompt, with the name of each choice. */
export const TARGET_NAMES = {
  both: 'Files and conversation',
  files: 'Files only',
  conversation: 'Conversation only',
};
export type Target = keyof typeof TARGET_NAMES;

/** What each choice does. */
export const TARGET_HINTS: Record<Target, string> = {
  both: 'Restores the files, and goes on in a fork from before the prompt',
  files: 'Restores the files, and tells the agent',
  conversation: 'Goes on in a fork from before the prompt. The files stay as they are',
};

/** A prompt in the list of those that one can go back to. */
export interface PromptSummary {
  seq: number;
  /** The last event before its turn. */
  before: number;
  time: string;
  title: string;
  changedFiles: number;
}

/** A path, and words that can follow it. */
interface FileProblem {
  path: string;
  reason: string;
}

/** What going back would do to the files. */
export interface RestorePlan {
  /** The files that would be written or removed, with those that overlap. */
  restored: string[];
  /** The files in which an edit from outside overlaps the change, and would be discarded. */
  overlapping: string[];
  /** The conflicts that cannot be forced. */
  blocked: FileProblem[];
  skipped: FileProblem[];
  warnings: string[];
  /** Why the files cannot go back at all. */
  refusal?: string;
}

/** A paragraph of a plan: a sentence, and the files that it is about. */
export interface PlanSection {
  kind: 'plain' | 'notice' | 'warning' | 'error';
  text: string;
  files?: string[];
}

const FILES_NAMED = 3;

export function describePrompt({ changedFiles, time }: PromptSummary, now: number): string {
  return `${changedFiles === 0 ? 'no file' : counted(changedFiles, 'file')} changed · ${timeAgo(time, now)}`;
}

/** Lists the choices that a plan leaves, the usual one first. */
export function possibleTargets({ restored }: RestorePlan): [Target, ...Target[]] {
  return restored.length > 0 ? ['both', 'files', 'conversation'] : ['conversation'];
}

/** Says what would be restored, what stands in the way, and what would stay. */
export function describePlan(plan: RestorePlan): PlanSection[] {
  if (plan.refusal) return [{ kind: 'warning', text: plan.refusal }];
  if (plan.blocked.length > 0) {
    const text = 'No file can be restored until these conflicts are out of the way:';
    return [{ kind: 'error', text, files: plan.blocked.map(describeProblem) }];
  }
  return [...restoredSections(plan), ...gapSections(plan)];
}

function restoredSections({ restored, overlapping }: RestorePlan): PlanSection[] {
  if (restored.length === 0) return [{ kind: 'plain', text: 'There is no file to restore.' }];

  const text = `${counted(restored.length, 'file')} would be restored, or removed if new:`;
  const list: PlanSection = { kind: 'plain', text, files: restored.map(showPath) };
  if (overlapping.length === 0) return [list];

  const conflict = 'Conflict: an edit from outside overlaps the change in these files, and would be discarded:';
  return [list, { kind: 'error', text: conflict, files: overlapping.map(showPath) }];
}

function gapSections({ skipped, warnings }: RestorePlan): PlanSection[] {
  const sections = warnings.map((text): PlanSection => ({ kind: 'warning', text }));
  if (skipped.length > 0) {
    sections.push({ kind: 'warning', text: 'These changes cannot be undone:', files: skipped.map(describeProblem) });
  }
  return [...sections, { kind: 'notice', text: NOT_UNDONE }];
}

export const describeProblem = ({ path, reason }: FileProblem): string => `${showPath(path)} ${reason}`;

/** Says what has happened, in the fork that the conversation goes on in. */
export function describeReturn(target: Target, restoredFiles: number): string {
  const files = target === 'both' ? `Restored ${counted(restoredFiles, 'file')}.` : 'The files stay as they are.';
  return `${files} The conversation is back before the prompt, which you can change and send again.`;
}

/** Says what the undo in this event did. */
export function describeUndo({ data: { changes } }: EventOf<'files/changed'>): string {
  if (changes.length === 0) return 'An undo found no file to restore.';

  const paths = changes.slice(0, FILES_NAMED).map(({ path }) => showPath(path));
  if (changes.length > FILES_NAMED) paths.push('…');
  return `Restored ${counted(changes.length, 'file')}: ${paths.join(', ')}`;
}
