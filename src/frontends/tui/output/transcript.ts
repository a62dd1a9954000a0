import type { Call } from '../../../events/content.js';
import { callTitle, counted, partsText } from '../../../events/texts.js';
import type { CallItem, ChangesItem, ChatItem, InputItem, NoticeItem } from '../../views/chat.js';
import { callDiff } from '../../views/edits.js';
import { type Line, type Span, type Style, styled } from '../../views/layout.js';
import type { PendingQuestion } from '../../views/live.js';
import { oneLine } from '../../views/text.js';
import { markdownLines } from './markdown.js';

/** How many lines are shown before the rest is folded away. */
const MAX_LINES = { output: 6, diff: 40, innerCalls: 8, reasoning: 3 };
/** How many characters are shown of a line. */
const MAX_WIDTH = { output: 400, callTitle: 160, justification: 300 };

const NOTICE_STYLES: Record<NoticeItem['kind'], Style> = { notice: 'dim', warning: 'yellow', error: 'red' };
const DIFF_STYLES: Record<string, Style> = { '+': 'green', '-': 'red' };

/**
 * Lays out a finished item for the transcript. Text from a model or a tool is always indented, so that it cannot pass
 * for a line of the UI.
 */
export function itemLines(item: Exclude<ChatItem, ChangesItem>): Line[] {
  switch (item.kind) {
    case 'input':
      return inputLines(item);
    case 'call':
      return callLines(item);
    case 'shell':
      return [styled('bold', `! ${oneLine(item.command)}`)];
    case 'text':
      return indent(markdownLines(item.text));
    case 'reasoning':
      return indent(fold(clippedLines(item.text, 'dim'), MAX_LINES.reasoning));
    case 'notice':
    case 'warning':
    case 'error':
      return noticeLines(item);
  }
}

/** Lays out a question in full, with the change that it is about. `shownSession` is the one that the user is in. */
export function questionLines(question: PendingQuestion, shownSession: string): Line[] {
  const { kind, session, text, call, justification, options = [] } = question;
  const asker = session === shownSession ? 'The agent' : `Agent ${session}`;
  const diff = call && diffLines(call);
  const reason = justification ? [`  Its reason: ${oneLine(justification, MAX_WIDTH.justification)}`] : [];

  return [
    styled('yellow', `? ${asker} asks${kind === 'approval' ? ' for approval' : ''}:`),
    ...indent([...splitLines(text), ...(diff ?? [])], '  │ '),
    ...reason,
    ...options.map((option, index) => `  ${index + 1}. ${oneLine(option)}`),
  ];
}

/** Indents every line of a text that is shown in full. */
export const indentText = (text: string): string => text.trimEnd().replace(/^/gm, '  ');

function inputLines({ content, from }: InputItem): Line[] {
  const lines = splitLines(partsText(content));
  if (!from) return lines.map((line, index) => [styled('cyan', index === 0 ? '❯ ' : '  '), styled('bold', line)]);

  const dimmed = lines.map((line) => styled('dim', line));
  return [styled('cyan', `◆ From ${from}`), ...indent(fold(dimmed, MAX_LINES.output))];
}

function noticeLines({ kind, text }: NoticeItem): Line[] {
  const mark = kind === 'notice' ? ' ' : '!';
  return splitLines(text).map((line, index) => styled(NOTICE_STYLES[kind], `${index === 0 ? mark : ' '} ${line}`));
}

function callLines(item: CallItem): Line[] {
  const innerTitles = (item.inner ?? []).map(callTitleLine);
  return [callTitleLine(item), ...indent(fold(innerTitles, MAX_LINES.innerCalls)), ...indent(resultLines(item))];
}

function callTitleLine({ call, result }: CallItem): Line {
  const mark = result?.data.outcome === 'ok' ? styled('green', '● ') : styled('red', '✗ ');
  return [mark, styled('bold', oneLine(callTitle(call), MAX_WIDTH.callTitle))];
}

/** An edit that succeeded shows its diff. Any other call shows its output. */
function resultLines({ call, result }: CallItem): Line[] {
  const isOk = result?.data.outcome === 'ok';
  const diff = isOk ? diffLines(call) : undefined;
  if (diff) return fold(diff, MAX_LINES.diff);

  const output = clippedLines(partsText(result?.data.content ?? []), isOk ? 'dim' : 'red');
  const advice = `${result?.data.whole ? ', of a cut output' : ''}; /output ${result?.seq} shows all`;
  return fold(output, MAX_LINES.output, advice);
}

function diffLines(call: Call): Line[] | undefined {
  return callDiff(call)?.map((line) => styled(DIFF_STYLES[line.charAt(0)] ?? 'dim', line));
}

const splitLines = (text: string) => text.trimEnd().split(/\r?\n/);

function clippedLines(text: string, style: Style): Span[] {
  const clip = (line: string) => `${line.slice(0, MAX_WIDTH.output).toWellFormed()}…`;
  return splitLines(text).map((line) => styled(style, line.length > MAX_WIDTH.output ? clip(line) : line));
}

/** Keeps the first `limit` lines and counts the others. A single line more is shown, as the count would take as much. */
export function fold(lines: Line[], limit: number, advice = ''): Line[] {
  const hidden = lines.length - limit;
  if (hidden <= 1) return lines;
  return [...lines.slice(0, limit), styled('dim', `… ${counted(hidden, 'more line')}${advice}`)];
}

export const indent = (lines: Line[], prefix = '  '): Line[] => lines.map((line) => [prefix, line].flat());
