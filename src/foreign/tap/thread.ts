import { Worker } from 'node:worker_threads';
import { VerbatimError } from '../../events/errors.js';
import type { Environment } from '../../platform/files/home.js';
import { builtFile } from '../../platform/package-files.js';
import type { Answer, Exchange, ProxyMessage } from './exchange.js';
import type { RunningProxy } from './proxy.js';

interface TapOptions {
  upstream: URL;
  port: number;
  env: Environment;
  record(exchange: Exchange): void;
  warn(text: string): void;
}

/** Starts the proxy in a thread of its own, so that the work of recording never holds up a request or a stream. */
export function startTap({ upstream, port, env, record, warn }: TapOptions): Promise<RunningProxy> {
  const workerData = { upstream: upstream.href, port, env: { ...env } };
  const worker = new Worker(builtFile('tap-worker.js'), { workerData });
  const exited = new Promise<void>((resolve) => worker.once('exit', () => resolve()));
  const awaitedAnswers = new Map<number, (answer: Answer) => void>();

  function close(): Promise<void> {
    worker.postMessage('close');
    return exited;
  }

  return new Promise((resolve, reject) => {
    worker.on('message', (message: ProxyMessage) => {
      switch (message.type) {
        case 'listening':
          resolve({ url: message.url, close });
          break;
        case 'failed':
          reject(new VerbatimError('usage', message.message));
          break;
        case 'warning':
          warn(message.text);
          break;
        case 'request': {
          const answer = new Promise<Answer>((resolveAnswer) => awaitedAnswers.set(message.id, resolveAnswer));
          record({ ...message, url: new URL(message.url), body: asBuffer(message.body), answer });
          break;
        }
        case 'answer':
          awaitedAnswers.get(message.id)?.({ ...message, bytes: asBuffer(message.bytes) });
          awaitedAnswers.delete(message.id);
          break;
      }
    });
  });
}

/** A Buffer arrives from another thread as a plain Uint8Array. */
const asBuffer = ({ buffer, byteOffset, length }: Uint8Array) => Buffer.from(buffer, byteOffset, length);
