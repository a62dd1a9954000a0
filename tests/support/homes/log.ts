import { appendFileSync, mkdirSync, utimesSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Conversation, Turn } from './conversation.js';

/** One session's log, in one program's format. */
export abstract class Log {
  readonly conversation: Conversation;
  readonly id: string;
  /** Every record so far, for a branch to copy. */
  protected readonly records: Record<string, unknown>[] = [];
  #savedCount = 0;

  constructor(conversation: Conversation) {
    this.conversation = conversation;
    this.id = conversation.dice.uuid();
  }

  abstract get path(): string;
  abstract addTurn(turn: Turn): void;
  /** Starts a second log that goes on from the end of this one. */
  abstract branch(): Log;
  /** Starts the log of a subagent. */
  abstract delegate(conversation: Conversation): Log;

  /** Appends the new records to the file, dates the file, and returns how many bytes it grew by. */
  save(): number {
    const lines = this.records.slice(this.#savedCount).map((record) => `${JSON.stringify(record)}\n`);
    const bytes = Buffer.from(lines.join(''));
    this.#savedCount = this.records.length;

    const modified = new Date(this.conversation.time);
    mkdirSync(dirname(this.path), { recursive: true });
    appendFileSync(this.path, bytes);
    utimesSync(this.path, modified, modified);
    return bytes.length;
  }
}

export const isoTime = (time: number) => new Date(time).toISOString();
