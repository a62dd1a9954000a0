import * as z from 'zod';
import { price } from '../../../events/price.js';
import { unlessAborted } from '../../../platform/abort.js';
import type { Environment } from '../../../platform/files/home.js';
import { replaceFile } from '../../../platform/files/replace-file.js';
import { sha256 } from '../../../platform/hash.js';
import type { ServerAccess } from '../../../seams/model.js';
import { withTimeout } from '../timeout.js';
import { askForList, type ListServer } from './ask-for-list.js';
import { keptFilePath, readKeptFile } from './kept-files.js';
import type { ListEntry } from './list-formats.js';

const MINUTE_MS = 60_000;

/** How long a turn waits for a list. An answer that comes later is still kept. */
const TURN_WAIT_MS = 2000;
/** No turn asks a server again within this time, whatever came of the last question. */
const QUIET_MS = 10 * MINUTE_MS;
/** A list that is older than this is still used, and is renewed meanwhile. */
const FRESH_MS = 24 * 60 * MINUTE_MS;

const NEVER_ABORTED = new AbortController().signal;
const HASH_LENGTH = 16;

interface ListFile {
  /** These two are in milliseconds since 1970, and are 0 for never. */
  askedAt: number;
  answeredAt: number;
  models: ListEntry[];
}

/** One provider's model list at one address, kept on disk between runs. */
export class KeptList {
  readonly #server: ListServer;
  readonly #path: string;
  readonly #keepsFiles: boolean;
  #file: ListFile;
  /** The question that a turn has begun, which the turns of other agents wait for too. */
  #pending: Promise<unknown> | undefined;

  constructor(provider: string, server: ListServer, { env, keepsFiles }: { env: Environment; keepsFiles: boolean }) {
    this.#keepsFiles = keepsFiles;
    this.#server = server;
    this.#path = keptFilePath(env, `${provider}-${sha256(server.baseUrl).slice(0, HASH_LENGTH)}.json`);
    this.#file = readKeptFile(this.#path, parseListFile) ?? { askedAt: 0, answeredAt: 0, models: [] };
  }

  /** Returns what the list said of a model when it was last read. */
  find(model: string): ListEntry | undefined {
    return this.#file.models.find(({ id }) => id === model);
  }

  /** Asks the server now. It throws if no list comes. */
  async fetch(access: ServerAccess): Promise<ListEntry[]> {
    // This is noted first, since the process may end before a slow server has answered.
    this.#keep({ ...this.#file, askedAt: Date.now() });
    const models = await askForList(this.#server, access);
    this.#keep({ ...this.#file, answeredAt: Date.now(), models });
    return models;
  }

  /** Asks the server for a turn that needs the list, and waits a little for the answer. It never fails. */
  async fetchBriefly({ key, signal }: ServerAccess): Promise<void> {
    this.#fetchInBackground(key);
    const pending = this.#pending;
    if (pending) await withTimeout(signal, TURN_WAIT_MS, (limited) => unlessAborted(limited, () => pending));
  }

  /** Begins to renew the list if it is old. */
  renewIfOld(key: string | undefined): void {
    if (!isWithin(FRESH_MS, this.#file.answeredAt)) this.#fetchInBackground(key);
  }

  #fetchInBackground(key: string | undefined): void {
    if (isWithin(QUIET_MS, this.#file.askedAt)) return;
    this.#pending = this.fetch({ key, signal: NEVER_ABORTED }).catch(() => undefined);
  }

  #keep(file: ListFile): void {
    this.#file = file;
    try {
      if (this.#keepsFiles) replaceFile(this.#path, JSON.stringify(file));
    } catch {
      // Where the home folder cannot be written, the list lasts as long as the runtime.
    }
  }
}

/** A clock that was set back can leave a time in the future. */
const isWithin = (spanMs: number, time: number) => Math.abs(Date.now() - time) < spanMs;

function parseListFile(json: unknown): ListFile {
  const size = z.int().positive();
  const model = z.object({
    id: z.string(),
    contextWindow: size.optional(),
    price: price.optional(),
    tiers: z.array(z.object({ above: size, price })).optional(),
  });
  return z.object({ askedAt: z.number(), answeredAt: z.number(), models: z.array(model) }).parse(json);
}
