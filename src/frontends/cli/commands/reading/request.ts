import { Option } from 'commander';
import type { RebuiltRequest } from '../../../../archive/rebuild.js';
import type { RequestNumber } from '../../../../archive/request-number.js';
import { tokensBySource } from '../../../../codecs/pieces.js';
import { findSession } from '../../../../core/log/catalog.js';
import { readBlob } from '../../../../core/log/read-log.js';
import { VerbatimError } from '../../../../events/errors.js';
import type { Store } from '../../../../seams/store.js';
import { describeBlock, describeTokens } from '../../../views/describe.js';
import { bar, formatCount, headerRow, type Line, numberCell, percent, styled, table } from '../../../views/layout.js';
import { oneLine } from '../../../views/text.js';
import { JSON_FLAG, type JsonFlag, parseRequestNumber, REQUEST_NUMBER, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { print, printJson, show } from '../../output/terminal.js';
import { withArchive } from '../../with-archive.js';

export const requestCommand: CommandDefinition = {
  name: 'request',
  description: 'show one request, and whose tokens fill it',
  declare: (command) =>
    command
      .argument('<session>', SESSION)
      .argument('<n>', REQUEST_NUMBER, parseRequestNumber)
      .option(...JSON_FLAG)
      .addOption(new Option('--raw', 'write the exact bytes').conflicts('json'))
      .option('--response', 'show what came back instead'),
  action: showRequest,
};

type RequestFlags = JsonFlag & { raw?: boolean; response?: boolean };
type Piece = RebuiltRequest['pieces'][number];
type Outcome = NonNullable<RebuiltRequest['outcome']>;

function showRequest(reference: string, n: RequestNumber, flags: RequestFlags): Promise<number> {
  return withArchive(async (archive, store) => {
    const session = await findSession(store, reference);
    const request = await archive.request(session, n);
    if (flags.response) await printResponse(store, session, request, flags);
    else printRequest(session, request, flags);
    return 0;
  });
}

function printRequest(session: string, request: RebuiltRequest, { json, raw }: RequestFlags): void {
  const { n } = request.sent.data;
  if (request.ok === null && raw) {
    throw new VerbatimError(
      'unavailable',
      `Request ${n} was imported, so its bytes are unavailable. The tap records them.`,
    );
  }
  if (request.ok === false) {
    throw new VerbatimError(
      'damaged_log',
      `Request ${n} does not rebuild to the bytes that were sent. Run "verbatim verify ${session}".`,
    );
  }

  if (raw) process.stdout.write(request.body);
  else if (json) printJson(requestJson(session, request));
  else show(requestLines(session, request));
}

function requestJson(session: string, { sent, kind, body, ok, pieces }: RebuiltRequest) {
  const { n, sha256 = null, bytes = null } = sent.data;
  const text = ok ? Buffer.from(body).toString() : null;
  return { session, n, seq: sent.seq, kind, sha256, bytes, body: text, sources: tokensBySource(pieces), pieces };
}

/** The breakdown comes last, where a terminal leaves it in view. */
function requestLines(session: string, request: RebuiltRequest): Line[] {
  const usage = request.outcome?.data.usage;
  const providerCount = usage ? `The provider counted ${describeTokens(usage)}.` : 'The provider gave no count.';
  return [
    ...request.pieces.flatMap(pieceLines),
    ...sourceTable(request.pieces),
    '',
    `~ marks an estimate. ${providerCount}`,
    closingLine(session, request),
  ];
}

function pieceLines({ label, source, seq, tokens, text }: Piece): Line[] {
  const size = tokens > 0 ? `, ~${formatCount(tokens)} tokens` : '';
  const heading = [styled('cyan', `── ${oneLine(label)}`), styled('dim', ` · ${oneLine(source)}, event ${seq}${size}`)];
  // Indented, no text can pass for a heading.
  const indented = text.trimEnd().replace(/^(?=.)/gm, '   ');
  return [heading, indented, ''];
}

function sourceTable(pieces: Piece[]): Line[] {
  const sources = tokensBySource(pieces).filter(({ tokens }) => tokens > 0);
  const total = sources.reduce((sum, { tokens }) => sum + tokens, 0);
  const rows = sources.map(({ source, tokens }) => [
    oneLine(source),
    numberCell(`~${formatCount(tokens)}`),
    numberCell(percent(tokens / total)),
    bar(tokens / total, 'cyan'),
  ]);
  return table([headerRow('SOURCE', ' TOKENS', ' SHARE', ''), ...rows]);
}

function closingLine(session: string, { sent, kind }: RebuiltRequest): string {
  const { n, bytes = 0, sha256 } = sent.data;
  const name = `Request ${n} of session ${session}`;
  if (kind === 'unavailable') {
    return `${name} was imported. This is what its log implies, and its bytes are unavailable.`;
  }

  const howStored = sent.data.probe === undefined ? 'as the tap stored it' : 'stored as changes to a tapped body';
  const how = kind === 'stored' ? howStored : 'rebuilt from its log';
  return `${name}, ${how}: ${formatCount(bytes)} bytes, sha256 ${sha256}`;
}

async function printResponse(
  store: Store,
  session: string,
  { sent, outcome }: RebuiltRequest,
  { json, raw }: RequestFlags,
): Promise<void> {
  const { n } = sent.data;
  if (!outcome) throw new VerbatimError('not_found', `Request ${n} has no outcome yet.`);

  const blob = outcome.data.response;
  const bytes = blob ? Buffer.from(await readBlob(store, session, blob)) : undefined;
  if (json) printJson({ ...outcome, raw: bytes?.toString() ?? null });
  else if (!raw) print(outcomeParagraphs(outcome, bytes).join('\n\n'));
  else if (bytes) process.stdout.write(bytes);
  else {
    throw new VerbatimError(
      'not_found',
      `The bytes of response ${n} were not kept. Run with --keep-responses to keep them.`,
    );
  }
}

function outcomeParagraphs(outcome: Outcome, bytes: Buffer | undefined): string[] {
  if (outcome.type === 'request/failed') {
    const failure = `Failed: ${outcome.data.error.message}`;
    return bytes ? [failure, bytes.toString()] : [failure];
  }
  const { content, stop, usage } = outcome.data;
  return [...content.map(describeBlock), `[${stop}${usage ? `; ${describeTokens(usage)}` : ''}]`];
}
