import type { MessagePort, Worker } from 'node:worker_threads';
import type { MessageConnection } from 'vscode-jsonrpc/node';
import { type ErrorCode, messageOf, VerbatimError } from '../../../events/errors.js';
import type { LogFile } from '../reading/log-files.js';

// The main thread asks for `import`, and may send `stop`. The other thread asks for `store`, and sends `read`.

/** The methods of the store that writing a log needs. Only the main thread has the store. */
export const STORE_METHODS = ['head', 'list', 'read', 'acquire', 'renew', 'append', 'release'] as const;
export type StoreMethod = (typeof STORE_METHODS)[number];

/** A session to import. An importer's session holds functions, so the thread finds it again in its file. */
export interface Job {
  file: LogFile;
  program: string;
  /** The program's own id for the session. */
  foreignId: string;
  depth: number;
}

/** An error as it goes between threads, where an `Error` would lose its code. */
export interface SentFault {
  message: string;
  code?: ErrorCode;
}

/** What a method of the store has given. */
export type StoreAnswer = { value: unknown } | { fault: SentFault };

export function sendFault(error: unknown): SentFault {
  return { message: messageOf(error), code: error instanceof VerbatimError ? error.code : undefined };
}

export function receiveFault({ message, code }: SentFault): Error {
  return code ? new VerbatimError(code, message) : new Error(message);
}

/** Gives a function that opens one end of the connection. The library is loaded here, because few imports need it. */
export async function loadConnector(): Promise<(port: Worker | MessagePort) => MessageConnection> {
  const { createMessageConnection, PortMessageReader, PortMessageWriter } = await import('vscode-jsonrpc/node');
  return (port) => createMessageConnection(new PortMessageReader(port), new PortMessageWriter(port));
}
