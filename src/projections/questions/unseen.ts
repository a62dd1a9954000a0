import type { Match } from './provenance.js';

/** A file that holds a text today, which the model did not get from it. */
export interface UnseenFile {
  /** Relative to the workspace, if the file is in it. */
  path: string;
  line: number;
  /** `other-part` is a file that a call has named, and `instructions` one that should have come by itself. */
  reason: 'never-read' | 'other-part' | 'instructions';
  /** For `other-part`, the reply that made the last such call. */
  seq?: number;
  /** For `instructions`, a sentence on why the text was left out. */
  detail?: string;
  /** Whether the file has been written since the session's last request, so that it may not have held the text then. */
  isNewer: boolean;
}

/** Whether a match reached the model in request `n`, or with no number in any request. */
export function wasShown({ shownIn }: Match, n?: number): boolean {
  return shownIn.some(([from, to]) => n === undefined || (from <= n && n <= to));
}
