import type { Block } from '../../../../events/content.js';
import type { JsonObject } from '../../../../events/fields.js';
import type { Tokens } from '../../../../events/vocabulary.js';

/** A logged reply, with all that it takes to send it to a program again. */
export interface RecordedReply {
  id: string;
  model: string;
  blocks: Block[];
  /** The log's word for why the reply ended. */
  stop: string;
  usage: Tokens;
  /** The request that is being answered. */
  request: JsonObject;
  /**
   * The program's next request, if it sends this reply back. The tap logs no signatures and no item ids, so they are
   * taken from there.
   */
  echo: JsonObject;
}

/** The server's side of one protocol. */
export interface AnswerFormat {
  /** Gives the body of an answer that is not streamed. */
  whole(reply: RecordedReply): object;
  /** Gives the text of an event stream. */
  stream(reply: RecordedReply): string;
}

/** Writes events that are named after their type, as those of Messages and Responses are. */
export function namedEvents(events: JsonObject[]): string {
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
}

/** How many blocks of the same type come before the one at `index`. */
export function rankInType(blocks: Block[], index: number): number {
  return blocks.slice(0, index).filter(({ type }) => type === blocks[index]?.type).length;
}
