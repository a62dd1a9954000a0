import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { asCount, asObject, asObjects, asString, type JsonObject } from '../../events/fields.js';
import { isWithin } from '../../platform/files/path-ancestry.js';
import type { World } from '../../seams/world.js';
import { readText } from '../shared/read-text.js';
import type { LanguageServer } from './server.js';

const MAX_FILE_BYTES = 8 * 2 ** 20;
const MAX_LOCATIONS = 200;
const MAX_QUOTED_LENGTH = 200;

/** The names of the protocol's severities, by number. The protocol counts from 1. */
const SEVERITIES = ['error', 'error', 'warning', 'info', 'hint'];

/** The input of the `lsp` tool. */
export const querySchema = z.strictObject({
  action: z.enum(['diagnostics', 'definition', 'references']),
  path: z.string().min(1),
  line: z.int().positive().optional().describe('Counted from 1'),
  symbol: z.string().min(1).optional().describe('The name on that line'),
});
type Query = z.infer<typeof querySchema>;

/** Gives the server the file as it is now, asks the model's question, and returns the answer as text. */
export async function answerQuery(
  server: LanguageServer,
  world: World,
  query: Query,
  languageId: string,
): Promise<string> {
  const source = await readSource(world, query.path);

  if (query.action === 'diagnostics') {
    await server.open(world.resolve(query.path), languageId, source);
    return formatDiagnostics(query.path, await server.diagnostics());
  }

  const position = findSymbol(source, query);
  await server.open(world.resolve(query.path), languageId, source);
  const answer = await server.request(query.action, { position, context: { includeDeclaration: true } });
  // A server answers with one location, a list of them, or null.
  const locations = asObjects([answer ?? []].flat());
  return formatLocations(world, locations);
}

async function readSource(world: World, path: string): Promise<string> {
  const { text, isCut } = await readText(world, path, { maxBytes: MAX_FILE_BYTES, trim: false });
  if (isCut) throw new Error(`${path} is larger than 8 MiB.`);
  return text;
}

/** Finds the protocol's position of the symbol, which counts lines and characters from 0. */
function findSymbol(source: string, { path, line, symbol }: Query): { line: number; character: number } {
  if (!line || !symbol) throw new Error('Give the line, and the symbol on it.');

  const lineText = source.split('\n')[line - 1] ?? '';
  const escapedSymbol = symbol.replace(/[^\w]/g, '\\$&');
  const asWholeWord = new RegExp(`(?<![\\w$])${escapedSymbol}(?![\\w$])`);
  const start = lineText.search(asWholeWord);
  if (start < 0) {
    throw new Error(
      `Line ${line} of ${path} does not have "${symbol}". It is: ${lineText.slice(0, MAX_QUOTED_LENGTH)}`,
    );
  }

  // In a dotted name such as `cart.total`, the last part is meant.
  const lastPartOffset = symbol.lastIndexOf('.') + 1;
  return { line: line - 1, character: start + lastPartOffset };
}

function formatDiagnostics(path: string, diagnostics: JsonObject[] | undefined): string {
  if (!diagnostics) return 'The server has said nothing about this file.';
  if (diagnostics.length === 0) return 'No problems.';

  const lines = diagnostics.map(({ range, severity, message }) => {
    const { line, column } = rangeStart(range);
    return `${path}:${line}:${column}: ${SEVERITIES[asCount(severity) ?? 1]}: ${message}`;
  });
  return lines.join('\n');
}

/** Lists locations, each with its line of source. The files are read through the world, so the user's rules hold. */
async function formatLocations(world: World, locations: JsonObject[]): Promise<string> {
  if (locations.length === 0) return 'None found.';

  const linesByPath = new Map<string, string[]>();
  const output: string[] = [];
  for (const location of locations.slice(0, MAX_LOCATIONS)) {
    const { path, line, column } = parseLocation(location);
    if (!linesByPath.has(path)) {
      const source = await readSource(world, path).catch(() => '');
      linesByPath.set(path, source.split('\n'));
    }
    const lineText = linesByPath.get(path)?.[line - 1] ?? '';
    const shownPath = isWithin(path, world.cwd) ? relative(world.cwd, path) : path;
    output.push(`${shownPath}:${line}:${column}: ${lineText.trim().slice(0, MAX_QUOTED_LENGTH)}`);
  }

  if (locations.length > MAX_LOCATIONS) output.push(`[${locations.length - MAX_LOCATIONS} more]`);
  return output.join('\n');
}

/** Reads either of the protocol's two forms: a `Location` or a `LocationLink`. */
function parseLocation({ uri, range, targetUri = uri, targetSelectionRange = range }: JsonObject) {
  const target = asString(targetUri);
  const path = target.startsWith('file:') ? fileURLToPath(target) : target;
  return { path, ...rangeStart(targetSelectionRange) };
}

/** Returns where a range begins, counted from 1 as people do. */
function rangeStart(range: unknown): { line: number; column: number } {
  const { line, character } = asObject(asObject(range).start);
  return { line: (asCount(line) ?? 0) + 1, column: (asCount(character) ?? 0) + 1 };
}
