import bash from 'highlight.js/lib/languages/bash';
import cpp from 'highlight.js/lib/languages/cpp';
import csharp from 'highlight.js/lib/languages/csharp';
import css from 'highlight.js/lib/languages/css';
import diff from 'highlight.js/lib/languages/diff';
import dockerfile from 'highlight.js/lib/languages/dockerfile';
import go from 'highlight.js/lib/languages/go';
import ini from 'highlight.js/lib/languages/ini';
import java from 'highlight.js/lib/languages/java';
import javascript from 'highlight.js/lib/languages/javascript';
import json from 'highlight.js/lib/languages/json';
import kotlin from 'highlight.js/lib/languages/kotlin';
import php from 'highlight.js/lib/languages/php';
import python from 'highlight.js/lib/languages/python';
import ruby from 'highlight.js/lib/languages/ruby';
import rust from 'highlight.js/lib/languages/rust';
import sql from 'highlight.js/lib/languages/sql';
import swift from 'highlight.js/lib/languages/swift';
import typescript from 'highlight.js/lib/languages/typescript';
import xml from 'highlight.js/lib/languages/xml';
import yaml from 'highlight.js/lib/languages/yaml';
import { createLowlight } from 'lowlight';
import type { Span, Style } from './layout.js';

/** A run of code within one line. The web app shows `style` as a colour of its own. */
export type CodeSpan = Extract<Span, object>;

type Lowlight = ReturnType<typeof createLowlight>;
type TreeNode = ReturnType<Lowlight['highlight']>['children'][number];

const GRAMMARS = {
  bash,
  cpp,
  csharp,
  css,
  diff,
  dockerfile,
  go,
  ini,
  java,
  javascript,
  json,
  kotlin,
  php,
  python,
  ruby,
  rust,
  sql,
  swift,
  typescript,
  xml,
  yaml,
};

/** A grammar can take far more than linear time, so longer code, and code with a longer line, stays plain. */
const MAX_LENGTH = 20_000;
const MAX_LINE_LENGTH = 500;

const CLASSES_BY_STYLE: [Style, string[]][] = [
  ['dim', ['comment', 'quote', 'meta']],
  ['green', ['string', 'regexp', 'addition']],
  ['red', ['deletion']],
  ['cyan', ['keyword', 'built_in', 'type', 'name', 'attr', 'attribute', 'selector-tag']],
  ['yellow', ['number', 'literal', 'symbol', 'variable']],
  ['bold', ['title', 'section']],
];

let lowlight: Lowlight | undefined;

/**
 * Splits code into lines of styled runs, which together are the code unchanged.
 * `language` is the word after a Markdown fence, or the path of a file. Code in an unknown language has no styles.
 */
export function highlightCode(code: string, language = ''): CodeSpan[][] {
  lowlight ??= createHighlighter();
  const name = language.toLowerCase().replace(/^.*[./]/, '');
  const isShort = code.length <= MAX_LENGTH && code.split('\n').every(({ length }) => length <= MAX_LINE_LENGTH);
  if (!isShort || !lowlight.registered(name)) return toLines([{ text: code }]);
  return toLines(lowlight.highlight(name, code).children.flatMap((node) => toSpans(node)));
}

function createHighlighter(): Lowlight {
  const created = createLowlight(GRAMMARS);
  created.registerAlias({ cpp: ['c'], bash: ['shell'] });
  return created;
}

function toSpans(node: TreeNode, outerStyle?: Style): CodeSpan[] {
  if (node.type === 'text') return [{ text: node.value, style: outerStyle }];
  if (node.type !== 'element') return [];

  const [firstClass] = [node.properties.className].flat();
  const kind = String(firstClass).replace('hljs-', '');
  const style = CLASSES_BY_STYLE.find(([, kinds]) => kinds.includes(kind))?.[0];
  return node.children.flatMap((child) => toSpans(child, style ?? outerStyle));
}

function toLines(spans: CodeSpan[]): CodeSpan[][] {
  const lines: CodeSpan[][] = [[]];
  for (const { text, style } of spans) {
    for (const [index, piece] of text.split('\n').entries()) {
      if (index > 0) lines.push([]);
      if (piece) lines.at(-1)?.push({ text: piece, style });
    }
  }
  return lines;
}
