import { readBlob } from '../../../core/log/read-log.js';
import type { Block } from '../../../events/content.js';
import type { JsonObject } from '../../../events/fields.js';
import type { EventOf } from '../../../events/vocabulary.js';
import type { LogSource } from '../../../seams/store.js';
import { foreignCallId } from '../../log-writer.js';
import { fingerprintReply } from '../history-entry.js';
import { chat } from './answers/chat.js';
import { messages } from './answers/messages.js';
import type { RecordedReply } from './answers/reply.js';
import { responses } from './answers/responses.js';
import { lastReplyOf, type RecordedExchange } from './recorded-conversation.js';

/** What a program is sent. */
export interface PlayedAnswer {
  status: number;
  contentType: string;
  body: string | Uint8Array;
}

const FORMATS = { chat, messages, responses };
const NO_USAGE = { uncachedInput: 0, cacheRead: 0, cacheWrite: 0, output: 0 };

export const JSON_TYPE = 'application/json';
const STREAM_TYPE = 'text/event-stream';

/** A recorded request, the one that followed it, and the request that stands for it now. */
export interface Occasion {
  recorded: RecordedExchange;
  following: RecordedExchange | undefined;
  request: JsonObject;
}

/** Gives the server's own bytes if the log has them and they fit the request, and otherwise writes the logged reply. */
export async function recordedAnswer(logs: LogSource, occasion: Occasion): Promise<PlayedAnswer> {
  const { recorded, request } = occasion;
  const { outcome, session, protocol } = recorded;
  const isStreamed = request.stream === true;
  const contentType = isStreamed ? STREAM_TYPE : JSON_TYPE;
  const blob = outcome?.data.response;
  const bytes = blob && (await readBlob(logs, session, blob));

  if (outcome?.type !== 'assistant/message') {
    const status = outcome?.data.status ?? 500;
    return { status, contentType: status < 300 ? contentType : JSON_TYPE, body: bytes ?? '' };
  }
  if (bytes && isStreamed === (recorded.json.stream === true)) return { status: 200, contentType, body: bytes };

  const reply = toReply(outcome, occasion);
  const format = FORMATS[protocol];
  return { status: 200, contentType, body: isStreamed ? format.stream(reply) : JSON.stringify(format.whole(reply)) };
}

function toReply({ data }: EventOf<'assistant/message'>, { recorded, following, request }: Occasion): RecordedReply {
  const blocks = data.content.map(withForeignId);
  const isEchoed = following !== undefined && lastReplyOf(following) === fingerprintReply(blocks);
  return {
    // With the recorded id, a response that the program logs again still counts once in an import.
    id: following?.request.previousResponseId || data.responseId || `replay_${recorded.session}_${recorded.n}`,
    model: recorded.request.model,
    blocks,
    stop: data.stop,
    usage: data.usage ?? NO_USAGE,
    request,
    echo: isEchoed ? following.json : {},
  };
}

function withForeignId(block: Block): Block {
  return block.type === 'call' ? { ...block, id: foreignCallId(block.id) } : block;
}
