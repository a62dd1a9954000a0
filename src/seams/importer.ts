import type { Block } from '../events/content.js';
import type { JsonObject } from '../events/fields.js';
import type { Tokens } from '../events/vocabulary.js';
import type { Named, Registry } from '../kernel/plugin.js';

/** Reads the logs of one other program. */
export interface Importer extends Named {
  /** A short name, such as `claude-code`. Each imported session's id is derived from it, so it must never change. */
  name: string;
  /** The program's name as people write it, such as `Claude Code`. */
  title: string;
  /** Importers with a lower order are asked about a file first. The default is 0. */
  order?: number;
  /**
   * Gives the folders and files in which the program keeps its logs, for an import with no path. They need not exist.
   * With this member, a log in a folder is not opened again until it changes, so its sessions must depend on it alone.
   */
  homes?(env: Record<string, string | undefined>): string[];
  /** Returns the sessions in a file. It returns undefined for a file of another format, and the next importer is asked. */
  findSessions(file: ForeignFile): Promise<ForeignSession[] | undefined>;
}

/** A file that may be a log. Its content should decide that, and not its name. */
export interface ForeignFile {
  path: string;
  bytes: number;
  /** The first 4 KiB, as text. */
  head: string;
  /** Yields up to 100 records from the start, if the file is JSON Lines, plain or compressed with Zstandard. */
  firstRecords(): AsyncIterable<JsonObject>;
  /** Tells the user why a file of this importer's format is not imported. */
  reportDamage(reason: string): void;
}

/** One session of another program. All times are milliseconds since 1970, or NaN if they are unknown. */
export interface ForeignSession {
  /** The program's own id for the session. */
  id: string;
  /** The program's id for the session that delegated to this one. */
  parent?: string;
  cwd: string;
  /** When the session began. */
  time: number;
  /** A folder with more logs, such as those of subagents, that are imported whenever this file is. */
  relatedFolder?: string;
  /** Yields the history that the session began with, if its log only points to that. None of it is billed. */
  inheritedItems?(context: ImportContext): AsyncIterable<ForeignItem>;
  /**
   * Yields what happened, in order. A log that has grown must yield the same items first, because the next import
   * goes on by their count. Only the last reply may get more blocks, but one that is plainly unfinished is best held back.
   */
  items(context: ImportContext): AsyncIterable<ForeignItem>;
}

/** What an importer can use while it reads a session. */
export interface ImportContext {
  /** Yields the records of a JSON Lines file, by default the session's own. It reports the lines that are damaged. */
  records(path?: string): AsyncIterable<JsonObject>;
  /**
   * Counts a record that is left out. `kind` completes the sentence "skipped 3 records ...", and `detail`, such as
   * a line number, is shown for the first record of each kind.
   */
  skip(kind: string, detail?: string): void;
}

/** One thing that another program's log says. */
export type ForeignItem =
  | ForeignSetup
  | ForeignInput
  | ForeignReply
  | ForeignFailure
  | ForeignResult
  | ForeignTurnEnd
  | ForeignAnchor
  | ForeignSummary
  | ForeignRewind;

/** Changes how the following requests are made. A field that is left out keeps its value. */
export interface ForeignSetup {
  type: 'setup';
  time: number;
  provider?: string;
  model?: string;
  /** The parts of the system prompt. */
  system?: string[];
  tools?: ForeignTool[];
}

/** A text for the model: a `prompt` from the user, or `context` that the program added. */
export interface ForeignInput {
  type: 'prompt' | 'context';
  time: number;
  text: string;
  /** Titles the session, where the start of its first prompt would say little. */
  title?: string;
}

/** A request, and the model's reply to it. */
export interface ForeignReply {
  type: 'reply';
  time: number;
  /** When the request was sent. */
  sentAt?: number;
  blocks: Block[];
  usage?: ForeignUsage;
  /** Names the purpose of a request that is not a step. Its reply is billed, and stays out of the history. */
  purpose?: string;
  /** Whether the reply is only history: the program wrote it itself, or it was billed in another log. */
  isRecalled?: boolean;
}

/** A request that failed. The turn fails with it, unless it is retried. */
export interface ForeignFailure {
  type: 'failure';
  time: number;
  message: string;
  /** The HTTP status. */
  status?: number;
  usage?: ForeignUsage;
  isRetried: boolean;
}

/** The result of a call in the last reply. */
export interface ForeignResult {
  type: 'result';
  time: number;
  callId: string;
  text: string;
  isError: boolean;
}

/** The end of a turn. */
export interface ForeignTurnEnd {
  type: 'end';
  time: number;
  status: 'completed' | 'cancelled' | 'failed';
}

/** Gives an id to the items that follow, up to the next anchor, so that a summary or a rewind can refer to them. */
export interface ForeignAnchor {
  type: 'anchor';
  time: number;
  id: string;
}

/** A summary that replaces the start of the history, or all of it if neither anchor is known. */
export interface ForeignSummary {
  type: 'summary';
  time: number;
  text: string;
  /** The first anchor whose items stay. */
  keepFrom?: string;
  /** The last anchor whose items are replaced. */
  upTo?: string;
  /** What it cost to write the summary, if that took a request. */
  usage?: ForeignUsage;
}

/** The user went back in the conversation. */
export interface ForeignRewind {
  type: 'rewind';
  time: number;
  /** The last anchor whose items stay, or null to start again from nothing. */
  to: string | null;
}

/** A tool that the program offered its model. */
export interface ForeignTool {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: JsonObject;
}

/** The tokens of one request. If any count is NaN, the request is imported with an unknown cost. */
export interface ForeignUsage extends Tokens {
  /** The part of `cacheWrite` that Anthropic keeps for an hour, at twice the price of input. */
  hourWrite?: number;
  /** The speed or service tier, such as `fast` or `flex`, unless it was the standard one. */
  tier?: string;
  /**
   * Identifies the response among all logs, best by the vendor's id for it. A response that several sessions hold,
   * as after a fork, then counts once.
   */
  responseId?: string;
}

/** The registry to which a plugin adds an importer. */
export const importers: Registry<Importer> = {
  registry: 'importer',
  fields: { title: 'string', findSessions: 'function' },
};
