import { Readable } from 'node:stream';
import { messageOf } from '../../events/errors.js';
import { chat } from '../../providers/model/protocols/chat/protocol.js';
import { messages } from '../../providers/model/protocols/messages/protocol.js';
import { responses } from '../../providers/model/protocols/responses/protocol.js';
import type { ModelEvent, UsageReport } from '../../seams/model.js';
import type { ReportedUsage } from '../billing.js';
import { decompress } from './decompress.js';
import type { Answer, Protocol } from './exchange.js';

const DECODERS = { chat, messages, responses };

/** A response gives its own id first, within this many bytes. */
const ID_SEARCH_BYTES = 2000;
const FIRST_ID = /"id":\s*"([^"]+)"/;

const INCOMPLETE = { code: 'transport', message: 'The stream ended before the reply was complete.' };

/** A server's answer to another program, decoded. */
export interface TappedResponse {
  outcome: Extract<ModelEvent, { type: 'reply' }> | { type: 'failure'; code: string; message: string };
  usage?: ReportedUsage;
  status?: number;
  /** The body, without its content encoding. */
  body: Buffer;
  /** The id by which a later request can go on from this response, if the server keeps the history. */
  id?: string;
}

/** Decodes an answer with Verbatim's own decoder for the protocol. An answer that cannot be read is a failure. */
export async function decodeResponse(protocol: Protocol, answer: Answer): Promise<TappedResponse> {
  const { status, headers, bytes, interruption } = answer;
  const response: TappedResponse = {
    outcome: { type: 'failure', ...(interruption ?? INCOMPLETE) },
    status,
    body: Buffer.alloc(0),
  };
  if (!status) return response;

  try {
    response.body = decompress(bytes, headers);
    response.id = response.body.toString('latin1', 0, ID_SEARCH_BYTES).match(FIRST_ID)?.[1];

    for await (const event of DECODERS[protocol].decode({ status, headers, body: Readable.from([response.body]) })) {
      if (event.type === 'usage') response.usage = toReportedUsage(event, response.id);
      // An interrupted answer may end with half an event, which is no fault of the server's.
      else if (event.type === 'reply' || (event.type === 'failure' && !interruption)) response.outcome = event;
    }
  } catch (error) {
    const message = `The response could not be read: ${messageOf(error)}`;
    response.outcome = { type: 'failure', code: 'bad_response', message };
  }
  return response;
}

function toReportedUsage({ usage, hourWrite, tier, usd }: UsageReport, responseId: string | undefined): ReportedUsage {
  return { ...usage, hourWrite, tier, responseId, usd };
}
