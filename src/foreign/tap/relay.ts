import type { ClientRequest, IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream';
import { messageOf, systemCode } from '../../events/errors.js';
import { type Answer, MAX_BODY_BYTES, MAX_BODY_MIB } from './exchange.js';

/** Matches the headers that are about one connection, and not about the message. */
const HOP_BY_HOP =
  /^(host|connection|keep-alive|proxy-\w+|te|trailer|transfer-encoding|upgrade|expect|http2-settings)$/i;

export const TOO_LARGE = { code: 'too_large', message: `A response of over ${MAX_BODY_MIB} MiB is not recorded.` };

/** Returns the headers that a proxy passes on, in the form of `rawHeaders`: each name is followed by its value. */
export function endToEndHeaders({ rawHeaders }: IncomingMessage): string[] {
  const nameAt = (index: number) => rawHeaders[index - (index % 2)] ?? '';
  return rawHeaders.filter((_, index) => !HOP_BY_HOP.test(nameAt(index)));
}

/** Keeps a copy of a body as it flows. */
export class BodyCopy {
  #chunks: Buffer[] = [];
  #size = 0;

  constructor(stream: IncomingMessage) {
    stream.on('data', (chunk: Buffer) => {
      this.#size += chunk.length;
      if (this.isTooLarge) this.#chunks = [];
      else this.#chunks.push(chunk);
    });
  }

  /** A body that is too large is not kept, and its copy is empty. */
  get isTooLarge(): boolean {
    return this.#size > MAX_BODY_BYTES;
  }

  toBuffer(): Buffer {
    return Buffer.concat(this.#chunks);
  }
}

/** Answers a client with an error of the tap's own, in the shape that clients expect from a vendor. */
export function refuse(response: ServerResponse, status: number, message: string): void {
  const error = { type: 'api_error', message: `verbatim tap: ${message}` };
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ type: 'error', error }));
}

/** Streams the server's answer to the client. It resolves when the answer has ended, or either side has given up. */
export function relayAnswer(
  upstreamRequest: ClientRequest,
  response: ServerResponse,
  { host, keepBody }: { host: string; keepBody: boolean },
): Promise<Answer> {
  return new Promise((resolve) => {
    let incoming: IncomingMessage | undefined;
    let copy: BodyCopy | undefined;

    function finish(interruption?: Answer['interruption']): void {
      resolve({
        status: incoming?.statusCode,
        headers: incoming?.headers ?? {},
        bytes: copy?.toBuffer() ?? Buffer.alloc(0),
        interruption: copy?.isTooLarge ? TOO_LARGE : interruption,
        time: Date.now(),
      });
    }

    upstreamRequest.on('response', (message) => {
      incoming = message;
      if (keepBody) copy = new BodyCopy(message);
      response.writeHead(message.statusCode ?? 502, message.statusMessage, endToEndHeaders(message)).flushHeaders();
      message.on('end', finish);
      message.on('error', () => finish({ code: 'transport', message: 'The server dropped the connection.' }));
      pipeline(message, response, () => {});
    });

    upstreamRequest.on('error', (error) => {
      const message = `${host} gave no answer: ${messageOf(error) || systemCode(error)}.`;
      finish({ code: 'unreachable', message });
      if (!response.headersSent) refuse(response, 502, message);
    });

    response.on('close', () => {
      if (incoming?.complete) return;
      finish({ code: 'cancelled', message: 'The program closed the connection.' });
      upstreamRequest.destroy();
    });
  });
}
