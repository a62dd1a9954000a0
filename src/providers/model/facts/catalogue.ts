// The public catalogue of genai-prices. It is a newer edition of the list that ships with that package.
import { statSync } from 'node:fs';
import type { Provider } from '@pydantic/genai-prices';
import * as z from 'zod';
import { messageOf, VerbatimError } from '../../../events/errors.js';
import type { Environment } from '../../../platform/files/home.js';
import { replaceFile } from '../../../platform/files/replace-file.js';
import { readBodyText } from '../decoding/body-text.js';
import { HttpClient } from '../http.js';
import { withTimeout } from '../timeout.js';
import { keptFilePath, readKeptFile } from './kept-files.js';

const FILE_NAME = 'catalogue.json';
const TIMEOUT_MS = 60_000;

/** The release of genai-prices that Verbatim depends on, and when it came out. */
export const SHIPPED_LIST = { version: '0.1.13', published: '2026-10-15T09:48:12Z' };

/** The catalogue that the user has fetched. */
export interface Catalogue {
  vendors: Provider[];
  /** Whether it was fetched before the shipped list came out. */
  isOutdated: boolean;
}

/** What an update of the catalogue has fetched. */
export interface CatalogueUpdate {
  url: string;
  /** The file that holds the catalogue now. */
  path: string;
  /** How many models the catalogue has. */
  models: number;
}

/** Reads the catalogue that the user has fetched. It is empty if there is none. */
export function readCatalogue(env: Environment): Catalogue {
  const path = keptFilePath(env, FILE_NAME);
  const read = (json: unknown): Catalogue => ({
    vendors: parseCatalogue(json),
    isOutdated: statSync(path).mtimeMs < Date.parse(SHIPPED_LIST.published),
  });
  return readKeptFile(path, read) ?? { vendors: [], isOutdated: false };
}

/** Fetches the catalogue and keeps it. If that fails, the one that was there stays. */
export async function updateCatalogue(env: Environment, signal: AbortSignal): Promise<CatalogueUpdate> {
  const url = await catalogueUrl(env);
  const { origin, pathname } = new URL(url);
  const shownUrl = origin + pathname;

  const vendors = await fetchCatalogue(url, env, signal).catch((error) => {
    signal.throwIfAborted();
    const cause = messageOf(error).replace(/\.$/, '');
    throw new VerbatimError('unavailable', `The catalogue at ${shownUrl} was not taken: ${cause}.`);
  });
  const path = keptFilePath(env, FILE_NAME);
  replaceFile(path, JSON.stringify(vendors));
  return { url: shownUrl, path, models: countModels(vendors) };
}

async function catalogueUrl({ VERBATIM_CATALOGUE_URL: url }: Environment): Promise<string> {
  if (!url) return (await import('@pydantic/genai-prices')).REMOTE_DATA_JSON_URL;
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return url;
  throw new VerbatimError(
    'usage',
    'VERBATIM_CATALOGUE_URL is wrong: expected a URL that begins with http:// or https://.',
  );
}

async function fetchCatalogue(url: string, env: Environment, signal: AbortSignal): Promise<Provider[]> {
  const client = new HttpClient(env);
  try {
    const text = await withTimeout(signal, TIMEOUT_MS, async (limited) => {
      const { status, body } = await client.send(url, {}, undefined, limited);
      if (status !== 200) throw new Error(`it answers ${status}`);
      return readBodyText(body);
    });
    const vendors = parseCatalogue(JSON.parse(text));
    if (countModels(vendors) === 0) throw new Error('it holds no models in the format of genai-prices');
    return vendors;
  } finally {
    await client.close();
  }
}

const countModels = (vendors: Provider[]) => vendors.reduce((sum, { models }) => sum + models.length, 0);

/** Keeps what Verbatim uses. The library would print a warning for each kind of rate that is newer than itself. */
function parseCatalogue(json: unknown): Provider[] {
  const dollars = z.number().nonnegative();
  const tier = z.object({ start: z.int().positive(), price: dollars });
  const rate = z.union([dollars, z.object({ base: dollars, tiers: z.array(tier) })]).optional();
  const rates = z.object({ input_mtok: rate, output_mtok: rate, cache_read_mtok: rate, cache_write_mtok: rate });
  const conditionalRates = z.object({ constraint: z.record(z.string(), z.string()).optional(), prices: rates });

  const model = z.object({
    id: z.string(),
    match: z.record(z.string(), z.unknown()),
    context_window: z.int().positive().optional(),
    deprecated: z.boolean().optional(),
    prices: z.union([rates, z.array(conditionalRates).min(1)]),
  });
  const vendor = z.object({
    id: z.string(),
    fallback_model_providers: z.array(z.string()).optional(),
    models: readableItems(model),
  });
  // The library checks the patterns and the constraints itself, when it uses them.
  return (readableItems(vendor).safeParse(json).data ?? []) as Provider[];
}

/** The schema of an array from which the items that do not fit are left out. */
function readableItems<Item>(item: z.ZodType<Item>) {
  return z.array(z.unknown()).transform((items) => items.flatMap((value) => item.safeParse(value).data ?? []));
}
