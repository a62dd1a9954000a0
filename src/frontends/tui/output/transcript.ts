import { partsText } from '../../../events/texts.js';
import type { CallDiff } from '../../views/calls/call-diff.js';
import { outputOf, reportsOf } from '../../views/calls/call-texts.js';
import { shortTitle } from '../../views/calls/call-titles.js';
import { describeSaving } from '../../views/chat/answers.js';
import {
  type CallItem,
  type ChangesItem,
  type ChatItem,
  type InputItem,
  type NoticeItem,
  type ReplyItem,
  type ShellItem,
  wasStopped,
} from '../../views/chat/chat.js';
import type { PendingQuestion } from '../../views/chat/live.js';
import { parseTodoNote, todoLine } from '../../views/chat/work.js';
import { type Line, type Span, type Style, styled } from '../../views/layout.js';
import { oneLine } from '../../views/text.js';
import { outputLines } from './command-output.js';
import { editLines } from './diffs.js';
import type { Folder } from './folding.js';
import { markdownLines } from './markdown.js';

/** An item of which a part may be folded away. */
export type PrintedItem = Exclude<ChatItem, ChangesItem | ReplyItem> | { kind: 'reasoning'; text: string };

/** What the store knows of a call, beyond its events. */
export interface CallDetails {
  diffs: CallDiff[];
  /** The output from before it was cut for the model. */
  output?: string;
}

/** How many lines are shown before the rest is folded away. */
const MAX_LINES = { prompt: 20, output: 6, ownOutput: 20, diff: 40, innerCalls: 8, reasoning: 3 };
/** How many characters are shown of a line. */
const MAX_WIDTH = { output: 400, callTitle: 160, justification: 300 };

const NOTICE_STYLES: Record<NoticeItem['kind'], Style> = { notice: 'dim', warning: 'yellow', error: 'red' };

/**
 * Lays out a finished item for the transcript. Text from a model or a tool is always indented, so that it cannot pass
 * for a line of the UI.
 */
export function itemLines(item: PrintedItem, folder: Folder, details: CallDetails): Line[] {
  switch (item.kind) {
    case 'input':
      return inputLines(item, folder);
    case 'call':
      return callLines(item, folder, details);
    case 'shell':
      return shellLines(item, folder);
    case 'reasoning':
      return indent(folder.keepStart(reasoningLines(item.text, folder), MAX_LINES.reasoning));
    case 'notice':
    case 'warning':
    case 'error':
      return noticeLines(item);
  }
}

/** Lays out the text of a reply, without the characters at its start that are printed already. */
export function replyLines({ text, isStopped }: ReplyItem, printedLength = 0): Line[] {
  const lines = indent(markdownLines(text, printedLength));
  if (!isStopped) return lines;
  return lines.with(-1, [lines.at(-1) ?? '', styled('yellow', ' [stopped]')].flat());
}

/** Lays out a question in full, with the change that it is about. `shownSession` is the one that the user is in. */
export function questionLines(question: PendingQuestion, shownSession: string): Line[] {
  const { kind, session, text, call, diff, justification, rule, options = [] } = question;
  const asker = session === shownSession ? 'The agent' : `Agent ${session}`;
  const change = call && editLines(call, diff ? [diff] : []);
  const reason = justification ? [`  Its reason: ${oneLine(justification, MAX_WIDTH.justification)}`] : [];
  const saving = rule ? splitLines(describeSaving(rule)).map((line) => styled('dim', line)) : [];

  return [
    styled('yellow', `? ${asker} asks${kind === 'approval' ? ' for approval' : ''}:`),
    ...indent([...splitLines(text), ...(change ?? [])], '  │ '),
    ...reason,
    ...indent(saving),
    ...options.map((option, index) => `  ${index + 1}. ${oneLine(option)}`),
  ];
}

/** Indents every line of a text that is shown in full. */
export const indentText = (text: string): string => text.trimEnd().replace(/^/gm, '  ');

export const indent = (lines: Line[], prefix = '  '): Line[] => lines.map((line) => [prefix, line].flat());

function inputLines({ content, from }: InputItem, folder: Folder): Line[] {
  const lines = splitLines(partsText(content));
  if (!from) {
    const marked = lines.map((line, index) => [styled('cyan', index === 0 ? '❯ ' : '  '), styled('bold', line)]);
    return folder.keepStart(marked, MAX_LINES.prompt);
  }

  const dimmed = lines.map((line) => styled('dim', line));
  return [styled('cyan', `◆ From ${from}`), ...indent(folder.keepStart(dimmed, MAX_LINES.output))];
}

function reasoningLines(text: string, folder: Folder): Line[] {
  const width = folder.widthFor(text, MAX_WIDTH.output);
  const clip = (line: string) => (line.length > width ? `${line.slice(0, width).toWellFormed()}…` : line);
  return splitLines(text).map((line) => styled('dim', clip(line)));
}

function noticeLines({ kind, text, code }: NoticeItem): Line[] {
  const lines = splitLines(text);
  const todo = parseTodoNote(text);
  if (todo.length === lines.length) return todo.map(todoLine);

  if (code === 'auth') lines.push('/model lets you enter another key, or choose another provider.');
  const mark = kind === 'notice' ? ' ' : '!';
  return lines.map((line, index) => styled(NOTICE_STYLES[kind], `${index === 0 ? mark : ' '} ${line}`));
}

/** The user has asked to see this output, so more of it is shown than of the agent's, and it is not dimmed. */
function shellLines({ command, result }: ShellItem, folder: Folder): Line[] {
  const title = [styled('cyan', '! '), styled('bold', oneLine(command))];
  if (!result) return [title, styled('dim', '  [cut off]')];

  const output = outputLines(result.output, undefined, folder.widthFor(result.output, MAX_WIDTH.output));
  const ending = result.isError ? [styled('red', `[${oneLine(result.ending)}]`)] : [];
  return [title, ...indent([...folder.keepEnd(output, MAX_LINES.ownOutput), ...ending])];
}

function callLines(item: CallItem, folder: Folder, details: CallDetails): Line[] {
  const innerTitles = folder.keepStart((item.inner ?? []).map(callTitleLine), MAX_LINES.innerCalls);
  return [callTitleLine(item), ...indent([...innerTitles, ...resultLines(item, folder, details)])];
}

function callTitleLine(item: CallItem): Line {
  return [callMark(item), styled('bold', oneLine(shortTitle(item.call), MAX_WIDTH.callTitle))];
}

function callMark(item: CallItem): Span {
  if (item.result?.data.outcome === 'ok') return styled('green', '● ');
  return wasStopped(item) ? styled('yellow', '■ ') : styled('red', '✗ ');
}

/** An edit that succeeded shows its diff. Any other call shows the end of its output, where an error would be. */
function resultLines(item: CallItem, folder: Folder, details: CallDetails): Line[] {
  const { call, result } = item;
  const isOk = result?.data.outcome === 'ok';
  const diff = isOk ? editLines(call, details.diffs) : undefined;
  if (diff) return folder.keepStart(diff, MAX_LINES.diff);

  const text = details.output ?? resultText(item);
  const output = outputLines(text, isOk || wasStopped(item) ? 'dim' : 'red', folder.widthFor(text, MAX_WIDTH.output));
  return folder.keepEnd(output, MAX_LINES.output, `Ctrl-O or /output ${result?.seq}`);
}

/** The frame around an agent's report, and the word before a failure, are for the model alone. */
function resultText(item: CallItem): string {
  const reports = reportsOf(item).map(
    ({ session, status, text }) => `${text}\n[agent ${session}: ${status ?? 'message'}]`,
  );
  if (reports.length > 0) return reports.join('\n');
  return item.result?.data.outcome === 'ok' ? partsText(item.result.data.content) : outputOf(item);
}

const splitLines = (text: string) => text.trimEnd().split(/\r?\n/);
