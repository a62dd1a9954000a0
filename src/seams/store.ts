import type { EventRecord, Head } from '../events/record.js';
import type { Service } from '../kernel/plugin.js';
import type { Summary } from '../projections/session/summary.js';
import type { FigureTable } from './figure-table.js';

/** Another writer may take over a lease that has not been renewed for this long. */
export const LEASE_MS = 30_000;

/** The right to write one session. A later lease has a higher fence, which voids this one. */
export interface Lease {
  session: string;
  fence: number;
}

/** A message in a session's mailbox, which is how anyone but the session's owner writes to it. */
export interface Mail {
  id: string;
  body: string;
}

/** A message together with the session that it is for. */
export interface AddressedMail extends Mail {
  to: string;
}

/** Large content that is stored once, under its hash. */
export interface BlobRecord {
  sha256: string;
  /** The `seq` of the event that refers to the blob. */
  seq: number;
  bytes: Uint8Array;
}

/** A check of a tree's limits that runs inside an append, so that no other writer can come in between. */
export interface TreeGuard {
  /** The id of the tree's root session. */
  root: string;
  /** Is given the summaries of the tree's sessions as they are after the batch. Throwing undoes the transaction. */
  check(members: Summary[]): void;
}

/** The event of another session from which a fork continues. */
export interface ForkPoint extends Head {
  session: string;
}

/** What one session adds in a transaction. */
export interface Batch {
  lease: Lease;
  /** The `seq` of the session's own last event, or 0 if it has none. */
  after: number;
  records: EventRecord[];
  blobs: BlobRecord[];
  /** The ids of the messages to remove from the session's mailbox. */
  mail: string[];
  /** Messages to leave for other sessions. A message for a session that does not exist is dropped. */
  post?: AddressedMail[];
  guard?: TreeGuard;
  /** The session's new summary for the index, if the summary has changed. */
  summary?: Summary;
  /** An event of another session that must still exist, or else the append fails. */
  origin?: ForkPoint;
  /** Whether the session is unlisted from now on, and kept only for its forks. */
  isRemoved?: boolean;
}

/** The first event that a session has of its own, as opposed to one that it inherits as a fork. */
export interface Beginning {
  record: EventRecord;
  isRemoved: boolean;
}

/** An order to remove a session, except for its events up to and including the `seq` `keep`. */
export interface Trim {
  session: string;
  keep: number;
}

/** Picks the sessions to remove, given the first event of every session. */
export type TrimChooser = (beginnings: Beginning[]) => Trim[];

/** Narrows a list of sessions. `root`, `parents` and `since` are hints: a store may return other sessions as well. */
export interface ListFilter {
  /** The start of the session's id. */
  prefix?: string;
  /** The root of the session's tree. */
  root?: string;
  /** Sessions of which one is the session's parent. */
  parents?: string[];
  /** An ISO time, before which the session's last event does not lie. */
  since?: string;
  /** @internal A hint of the sessions' ids. */
  ids?: string[];
  /** @internal A hint of the session's workspace. */
  cwd?: string;
  limit?: number;
  offset?: number;
}

/** One session in a list of sessions. */
export interface Listing {
  id: string;
  updatedAt: string;
  /** The summary is undefined when the index has lost the session. */
  summary: Summary | undefined;
  /** Whether a live owner holds the session's lease. */
  isOpen: boolean;
  hasMail: boolean;
}

/** A test of a record that a store can make without knowing what the record means. */
export interface RecordCondition {
  /** A text that the data holds. `_` stands for any one character, and ASCII letters match in either case. */
  pattern: string;
  /** Whether the data must also hold a character that is not ASCII. */
  isNotAscii?: boolean;
  /** The types of record that never meet the condition. */
  exceptTypes: string[];
}

/** A note that an import has read a file of another program to its end. It outlasts the removal of the sessions. */
export interface ImportedFile {
  /** The SHA-256 of the file's path. The path itself would be a trace of a purged session. */
  pathHash: string;
  bytes: number;
  /** Tells whether the file has changed since. */
  stamp: string;
  /** The sessions that the file held, each with the number of its ancestors. */
  sessions: { id: string; depth: number }[];
}

/** The changes to a session that can be watched. */
export type WatchTopic = 'events' | 'mail';

/** Keeps the logs. A store saves records exactly as they are, and knows nothing of what they mean. */
export interface Store {
  /** Takes the lease of a session, new or old. Fails with `session_in_use` while a live owner holds the lease. */
  acquire(session: string): Promise<Lease>;
  /** Extends a lease. Fails with `lease_lost` if another writer has taken the session. */
  renew(lease: Lease): Promise<void>;
  release(lease: Lease): Promise<void>;

  /**
   * Takes one of the slots that limit how many agents of a tree run at once. Returns false if live owners hold all the
   * slots. The session keeps its slot until `vacate` is called or its lease ends.
   */
  occupy(lease: Lease, root: string, slots: number): Promise<boolean>;
  vacate(lease: Lease): Promise<void>;

  /**
   * Stores all of the batches or none, after checking the fence and the head of each. A batch that is already stored
   * is skipped, so an append is safe to repeat.
   */
  append(batches: Batch[]): Promise<void>;
  /** Returns the `seq` and the hash of a session's last event. */
  head(session: string): Promise<Head | undefined>;
  /** Returns up to `limit` of the session's own records that follow the `seq` `after`, in order. */
  read(session: string, after: number, limit: number): Promise<EventRecord[]>;
  blob(sha256: string): Promise<Uint8Array | undefined>;

  /** Lists the sessions that have an event and are not removed, the most recently written first. */
  list(filter?: ListFilter): Promise<Listing[]>;
  /** Puts back a summary that the index has lost. */
  index(session: string, summary: Summary): Promise<void>;

  /** Returns the first event of every session, removed sessions included. */
  beginnings(): Promise<Beginning[]>;
  /** Chooses and makes trims in one transaction, and frees the blobs that nothing refers to any more. */
  trim(choose: TrimChooser): Promise<Trim[]>;
  /** Wipes every trace of trimmed events from the store's files. */
  erase(): Promise<void>;

  /** Leaves a message for a session's owner. A second message with the same id is ignored. */
  post(session: string, mail: Mail): Promise<void>;
  /** Returns the messages that wait for a session, oldest first. */
  mailbox(session: string): Promise<Mail[]>;
  /** Removes the messages with these ids from a session's mailbox. */
  discard(session: string, mail: string[]): Promise<void>;

  /**
   * Why nothing can be written, if the store knew that when it opened, as on a full disk. Logs can still be read, but
   * opening a session fails at once with this text, which should tell the user what to do.
   */
  readonly readOnly?: string;
  /**
   * Checks the store's own structure, such as its pages and indexes, which the hash chain does not cover. Returns a
   * description of the first fault for the user, or undefined if there is none. Verifying all sessions calls it, and
   * no step does, so it may read the whole store.
   */
  damage?(): Promise<string | undefined>;
  /**
   * Calls the listener whenever a session may have new events or mail, and returns a function that stops the calls.
   * A store without this method is polled.
   */
  watch?(topic: WatchTopic, session: string, listener: () => void): () => void;
  /** @internal The ids of all that `list` would give, in any order. That spares reading thousands of summaries. */
  listIds?(): Promise<string[]>;
  /** @internal Lists the sessions for which mail is waiting, so that one query can poll for them all. */
  sessionsWithMail?(): Promise<string[]>;
  /**
   * @internal Like `read`, but may leave out the records that meet none of the conditions. It makes a search fast. A
   * store without it is searched by reading every log.
   */
  readMatching?(session: string, after: number, limit: number, conditions: RecordCondition[]): Promise<EventRecord[]>;
  /**
   * @internal Returns all that `noteImportedFiles` has saved. With a store that lacks the two, each import reads every
   * file.
   */
  importedFiles?(): Promise<ImportedFile[]>;
  /** @internal Saves notes of files, each in place of any earlier one with its `pathHash`. */
  noteImportedFiles?(files: ImportedFile[]): Promise<void>;
  /**
   * @internal Like `trim`, but `choose` also gets the list, and no lease or mailbox can change until the trims are
   * made. The sessions that fail `isNeeded` may be left out of what it gets. With a store that lacks this, a prune
   * takes the lease of each session that it removes.
   */
  trimListed?(
    choose: (beginnings: Beginning[], listings: Listing[]) => Trim[],
    isNeeded: (session: string) => boolean,
  ): Promise<Trim[]>;
  /** Returns the space that the store takes, and how much of that `erase` would give back, if that is known. */
  size?(): Promise<{ bytes: number; freeBytes?: number }>;
  /**
   * @internal Writes the whole store, as it is at one moment, into an empty file, as a SQLite store in which no lease
   * is held. Returns the number of sessions. A store without it has no `backup`.
   */
  copyTo?(file: string): Promise<number>;
  /** @internal Makes questions about costs fast. A store without it gives the same answers, from folding its logs. */
  readonly figures?: FigureTable;
}

/** The part of a store that is needed to read a log. */
export type LogSource = Pick<Store, 'head' | 'read' | 'blob'>;

/** The service that a store plugin provides. */
export const store: Service<Store> = { service: 'store' };
