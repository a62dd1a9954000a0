import * as z from 'zod';
import { sha256 } from '../content.js';
import { counted } from '../texts.js';
import { defineEvent, noTexts } from './define-event.js';
import { amount, seq, sessionId } from './values.js';

/** The most blobs that one file's content may be spread over. */
export const MAX_FILE_BLOBS = 8;

const FORBIDDEN_NAME = /(^|\/)(\.{0,2}|\.git)(\/|$)|\0/i;

/** Whether a path is relative, stays below its folder, and keeps out of `.git`. It may still lead through a link. */
export const isWorkspacePath = (path: string): boolean => !FORBIDDEN_NAME.test(path);

/** A path relative to the workspace. */
export const workspacePath = z.string().refine(isWorkspacePath, 'must be a path inside the workspace');

/** The permission bits of a file, such as `0o644`. */
export const fileMode = z.int().min(0).max(0o777);

const absent = z.object({ type: z.literal('absent') });
const link = z.object({ type: z.literal('link'), target: z.string().regex(/^[^\0]+$/, 'must be a path') });
const hashedFile = z.object({ type: z.literal('file'), mode: fileMode, sha256, bytes: amount });

/** Something is at the path, or may be, and the log does not have it. */
const unkept = z.object({
  type: z.literal('unkept'),
  reason: z.enum(['too-large', 'holds-key', 'denied', 'unreadable', 'over-budget', 'no-copy', 'no-room']),
});
export type UnkeptReason = z.infer<typeof unkept>['reason'];

const keptFile = hashedFile.extend({
  /**
   * The first blob is a whole file, and each further one is a delta on the result so far. These are not `blobRef`s,
   * because the model may never have seen a file, so an export holds them only on request.
   */
  blobs: z.array(sha256).min(1).max(MAX_FILE_BLOBS),
  /** Set if the first blob is gzipped. */
  gzip: z.literal(true).optional(),
});
/** A regular file whose content is in the store. */
export type KeptFile = z.infer<typeof keptFile>;
/** How a file's content lies in the store. */
export type StoredContent = Pick<KeptFile, 'blobs' | 'gzip'>;

const fileState = z.discriminatedUnion('type', [absent, keptFile, link, unkept]);
/** What is at a path. Folders are not recorded, so a folder counts as absent. */
export type FileState = z.infer<typeof fileState>;

/** What was at a path when recording began. A file is known only by its hash. */
export const baselineState = z.discriminatedUnion('type', [absent, hashedFile, link, unkept]);
export type BaselineState = z.infer<typeof baselineState>;

const fileChange = z.object({ path: workspacePath, before: fileState, after: fileState });
/** One path's change. A rename is two of these. */
export type FileChange = z.infer<typeof fileChange>;

const author = z.object({
  /** A `job` is what a call has left running. An `external` author is the turn of an external agent. */
  type: z.enum(['call', 'job', 'hook', 'external']),
  /** This session, or a descendant that works in the same workspace. */
  session: sessionId,
  /** The last event of that session when the work began. For a call or a job, that is its `tool/started`. */
  seq,
  /** The call that ran, that started the job, or that the hook was run for. */
  call: z.string().optional(),
  tool: z.string().optional(),
  /** The number of that session's latest request at the time, which is the one that asked for the call. */
  request: seq.optional(),
});
/** Work of an agent that may have changed files. */
export type ChangeAuthor = z.infer<typeof author>;

const cause = z.discriminatedUnion('type', [
  /** With several authors, they ran at the same time, and any of them may have made any of the changes. */
  z.object({
    type: z.literal('agent'),
    authors: z.array(author).min(1),
    /** Set if only jobs ran, or the work took long, so that a save of the user's may be among the changes. */
    uncertain: z.literal(true).optional(),
  }),
  z.object({ type: z.literal('outside') }),
  /** The files are put back as they were at the event `to`. */
  z.object({ type: z.literal('undo'), to: seq }),
  /** The work of an isolated child is brought in. Its own log says which call wrote what. */
  z.object({ type: z.literal('merge'), child: sessionId }),
]);
export type ChangeCause = z.infer<typeof cause>;

function describeCause(by: ChangeCause): string {
  switch (by.type) {
    case 'agent':
      return `by ${by.authors.map(({ type, tool }) => (type === 'call' ? tool : type)).join(' or ')}`;
    case 'outside':
      return 'from outside';
    case 'undo':
      return `by an undo to event ${by.to}`;
    case 'merge':
      return `by the merge of ${by.child}`;
  }
}

const PATHS_SHOWN = 3;

function describePaths(changes: FileChange[]): string {
  const paths = changes.slice(0, PATHS_SHOWN).map(({ path }) => path);
  return [...paths, ...(changes.length > PATHS_SHOWN ? ['…'] : [])].join(', ');
}

/**
 * What happened to the files. The model never sees these events, and they need no open turn. One workspace has one
 * history, so the changes of a child that shares its parent's workspace are in the parent's log.
 */
export const fileEvents = {
  /**
   * Recording begins, before the first work that may write. The files at a later event are those of `commit`, then
   * those of `listing`, and then the changes since. A session that moves to another workspace begins again.
   */
  'files/baseline': defineEvent({
    data: z.object({
      workspace: z.string(),
      /** Git's `HEAD`. The workspace may be a subfolder of the repository. */
      commit: z
        .string()
        .regex(/^[0-9a-f]{40,64}$/)
        .optional(),
      /** The blob that lists each path whose bytes, kind or executable bit were not those of the commit. */
      listing: sha256.optional(),
      /** Set if only the file tools are recorded, so that nothing is known of other files. It says why. */
      partial: z.enum(['remote', 'too-many-files']).optional(),
    }),
    describe: ({ workspace, commit }) => (commit ? `${workspace} at ${commit.slice(0, 12)}` : workspace),
    texts: noTexts,
  }),

  /** Files have changed. An undo or a merge is logged before it touches them, and `files/applied` follows. */
  'files/changed': defineEvent({
    data: z.object({ cause, changes: z.array(fileChange) }),
    describe: ({ cause, changes }) =>
      `${counted(changes.length, 'file')} changed ${describeCause(cause)}: ${describePaths(changes)}`,
    texts: noTexts,
  }),

  /** The undo or the merge of the event `changed` is over. Without this event, a kill has cut it off. */
  'files/applied': defineEvent({
    data: z.object({ changed: seq }),
    describe: ({ changed }) => `the changes of event ${changed}`,
    texts: noTexts,
  }),
};
