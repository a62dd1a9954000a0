import { runInNewContext } from 'node:vm';
import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { highlightCode } from '../../views/highlight.js';
import { type Line, type Span, type Style, styled } from '../../views/layout.js';

/** A longer reply is shown without styles, since a streaming reply is parsed again each time that it grows. */
const MAX_PARSED_LENGTH = 50_000;
/** The parser takes far more than linear time on some texts, so it is stopped after this long. */
const PARSE_TIMEOUT_MS = 250;
const KEPT_BLOCKS = 50;

/** A pipe is a word of its own, because the parser removes the backslash before a pipe in a table. */
const WORD = /[^\s|]+|\|/g;

/** A piece of the reply as the parser gives it, without the indents and `>` marks of the blocks around it. */
interface Fragment {
  text: string;
  style?: Style;
}

/** A range of the reply that gets a style. It never spans a line break. */
interface Highlight {
  start: number;
  end: number;
  style: Style;
}

/**
 * Shows Markdown as it was written, with headings and strong text in bold and code highlighted. It leaves out
 * the characters before `from`, which still decide the styles.
 *
 * The parser decides only where the styles go, and every character comes from the reply itself. So no word can be
 * lost, and no entity or link can turn into a control sequence.
 */
export function markdownLines(markdown: string, from = 0): Line[] {
  const source = markdown.trimEnd().replaceAll('\r\n', '\n');

  const spans: Span[] = [];
  let position = markdown.slice(0, from).replaceAll('\r\n', '\n').length;
  for (const { start, end, style } of findHighlights(source)) {
    if (end <= position) continue;
    spans.push(source.slice(position, start), styled(style, source.slice(Math.max(start, position), end)));
    position = end;
  }
  spans.push(source.slice(position));

  return splitLines(spans);
}

/** Only the spans without a style can hold line breaks. */
function splitLines(spans: Span[]): Line[] {
  let line: Span[] = [];
  const lines = [line];

  for (const span of spans) {
    const [first = '', ...nextLines] = typeof span === 'string' ? span.split('\n') : [span];
    line.push(first);
    for (const start of nextLines) {
      line = [start];
      lines.push(line);
    }
  }
  return lines;
}

/** The last reply that could not be parsed. As it streams on, it is not tried again. */
let unparsable: string | undefined;

function findHighlights(source: string): Highlight[] {
  if (source.length > MAX_PARSED_LENGTH) return [];
  if (unparsable && source.startsWith(unparsable)) return [];

  try {
    // The highlighter has limits of its own, and must not be interrupted while it compiles a grammar.
    const fragments = toFragments(withTimeout(() => Lexer.lex(source)));
    return withTimeout(() => locateFragments(source, fragments));
  } catch {
    // The time ran out, or the reply is nested too deeply for the stack.
    unparsable = source;
    return [];
  }
}

/** The timeout of `vm` is the one way to interrupt synchronous code. */
function withTimeout<T>(work: () => T): T {
  return runInNewContext('work()', { work }, { timeout: PARSE_TIMEOUT_MS });
}

function toFragments(tokens: Token[]): Fragment[] {
  // Without extensions, the lexer makes only its own types of token.
  return (tokens as MarkedToken[]).flatMap(tokenFragments);
}

function tokenFragments(token: MarkedToken): Fragment[] {
  switch (token.type) {
    case 'heading':
    case 'strong':
      return [{ text: token.raw, style: 'bold' }];
    case 'codespan':
      return [{ text: token.raw, style: 'cyan' }];
    case 'code':
      return codeBlockFragments(token);
    case 'list':
      return toFragments(token.items);
    case 'table':
      return [token.header, ...token.rows].flat().flatMap((cell) => toFragments(cell.tokens));
    default:
      return 'tokens' in token && token.tokens ? toFragments(token.tokens) : [{ text: token.raw }];
  }
}

function codeBlockFragments({ raw, text, lang = '', codeBlockStyle }: Tokens.Code): Fragment[] {
  const [language = ''] = lang.split(/\s/);
  const code = codeFragments(text, language);
  if (codeBlockStyle === 'indented') return code;

  const [openingFence = '', ...rest] = raw.split('\n');
  const codeLineCount = text ? text.split('\n').length : 0;
  // This is empty while the block is still open.
  const closingFence = rest.slice(codeLineCount).join('\n');
  return [{ text: openingFence, style: 'dim' }, ...code, { text: closingFence, style: 'dim' }];
}

/** The latest blocks, so that a reply's finished ones are not highlighted again each time that it grows. */
const highlighted = new Map<string, Fragment[]>();

/** Code in which the highlighter finds nothing has one colour, which sets it apart from the text around it. */
function codeFragments(code: string, language: string): Fragment[] {
  const key = `${language}\n${code}`;
  const spans = highlighted.get(key) ?? highlightCode(code, language).flat();

  highlighted.delete(key);
  highlighted.set(key, spans);
  for (const oldKey of [...highlighted.keys()].slice(0, -KEPT_BLOCKS)) highlighted.delete(oldKey);

  return spans.some(({ style }) => style) ? spans : [{ text: code, style: 'cyan' }];
}

/** The lexer gives no positions, so each line of each fragment is found again in the source, in order. */
function locateFragments(source: string, fragments: Fragment[]): Highlight[] {
  const highlights: Highlight[] = [];
  let position = 0;

  for (const { text, style } of fragments) {
    for (const line of text.split('\n')) {
      const range = locateLine(source, line, position);
      if (!range) continue;

      position = range.end;
      if (style) highlights.push({ ...range, style });
    }
  }
  return highlights;
}

/** Finds a line word by word, because the parser may have changed the white space between its words. */
function locateLine(source: string, line: string, from: number): { start: number; end: number } | undefined {
  let start: number | undefined;
  let end = from;

  for (const [word] of line.matchAll(WORD)) {
    const index = source.indexOf(word, end);
    if (index < 0) return undefined;
    start ??= index;
    end = index + word.length;
  }

  if (start === undefined || source.slice(start, end).includes('\n')) return undefined;
  return { start, end };
}
