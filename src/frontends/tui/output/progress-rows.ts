import { counted, partsText } from '../../../events/texts.js';
import { shortTitle } from '../../views/calls/call-titles.js';
import type { CallItem, InputItem, ShellItem } from '../../views/chat/chat.js';
import type { Outputs } from '../../views/chat/live.js';
import { describeWork, todoLine, type Work } from '../../views/chat/work.js';
import { type Line, styled } from '../../views/layout.js';
import { oneLine } from '../../views/text.js';
import { expandTabs, MARGIN, splitIntoRows } from '../screen/rows.js';
import type { Paint, ScreenState } from '../screen/screen-state.js';
import { lastLines, outputLines } from './command-output.js';
import { markdownLines } from './markdown.js';
import { indent } from './transcript.js';

const MAX_RUNNING = 4;
const MAX_OUTPUT_ROWS = 6;
/** Only this much of a running command's output is laid out. */
const MAX_OUTPUT_LENGTH = 2000;
const MAX_QUEUED = 2;
const MIN_QUEUED_WIDTH = 30;
const MAX_WIDTH = 200;

/** The rows of the work in flight: the running calls, the end of the streaming reply, and the queued messages. */
export function inFlightRows(state: ScreenState, maxRows: number, paint: Paint): string[] {
  const { running, outputs = {}, waitingInput, size } = state;
  const queued = queuedLines(waitingInput, size.columns);

  const shown = running.slice(0, Math.min(MAX_RUNNING, maxRows));
  const rowsForEach = Math.floor((maxRows - queued.length) / shown.length);
  const outputRows = Math.min(MAX_OUTPUT_ROWS, rowsForEach - 1);
  const calls = shown.flatMap((item) => runningLines(item, outputs, outputRows, size.columns));
  const draft = draftRows(state, maxRows, paint);

  return [...toRows(calls, paint), ...draft, ...toRows(queued, paint)].slice(-maxRows);
}

/** The rows of the running jobs and agents and of the todo list. There are none once all of that is done. */
export function workRows({ work, isWorkListHidden }: ScreenState, maxRows: number, paint: Paint): string[] {
  const summary = work && describeWork(work);
  if (!summary || maxRows < 1) return [];

  const heading = styled('dim', `${summary} · Ctrl-T ${isWorkListHidden ? 'shows' : 'hides'} the list`);
  const list = isWorkListHidden ? [] : workList(work, maxRows - 1);
  return toRows([heading, ...list], paint);
}

function runningLines(item: CallItem | ShellItem, outputs: Outputs, outputRows: number, columns: number): Line[] {
  const { id, title } = describeRunning(item);
  const output = Object.hasOwn(outputs, id) && outputRows > 0 ? outputs[id] : undefined;
  const lines = output ? outputLines(lastLines(output, MAX_OUTPUT_LENGTH), 'dim', columns).slice(-outputRows) : [];
  return [oneLine(title, MAX_WIDTH), ...indent(lines)];
}

function describeRunning(item: CallItem | ShellItem): { id: string; title: string } {
  if (item.kind === 'shell') return { id: item.id, title: `! ${item.command}` };
  const { call } = item.inner?.at(-1) ?? item;
  return { id: call.id, title: shortTitle(call) };
}

/** The key takes back the latest message. That one is cut short enough to leave room for saying so. */
function queuedLines(waiting: InputItem[], columns: number): Line[] {
  return waiting.slice(-MAX_QUEUED).map((item) => {
    const hint = item === waiting.at(-1) ? ' · ↑ takes it back' : '';
    const width = Math.max(MIN_QUEUED_WIDTH, columns - MARGIN - hint.length);
    return styled('dim', oneLine(`queued: ${partsText(item.content)}`, width) + hint);
  });
}

function draftRows({ activity, printedDraftLength = 0, size }: ScreenState, maxRows: number, paint: Paint): string[] {
  if (!activity?.draft) return [];

  const { text, reasoning } = activity.draft;
  const { columns } = size;
  const maxLength = maxRows * columns;
  const from = Math.max(printedDraftLength, text.trimEnd().length - maxLength);
  const lines = text ? markdownLines(text, from) : reasoningLines(reasoning.trim().slice(-maxLength));
  // Wrapping is slow, and each line takes a row at least.
  const tail = paint(lines.slice(-maxRows)).trimEnd();
  return tail ? splitIntoRows(tail, columns) : [];
}

const reasoningLines = (text: string) => text.split(/\r?\n/).map((line) => styled('dim', line));

/** Where room is short, the items that are done give way first. */
function workList({ jobs, children, todo }: Work, maxRows: number): Line[] {
  const running = [
    ...jobs.filter(({ ending }) => ending === undefined).map(({ id, command }) => `job ${id}: ${command}`),
    ...children
      .filter(({ status }) => status === 'running')
      .map(({ name, title, activity }) => [`agent: ${name ?? title}`, activity].filter(Boolean).join(' · ')),
  ].map((text): Line => ['  ', styled('green', '● '), oneLine(text, MAX_WIDTH)]);

  const fitsWhole = running.length + todo.length <= maxRows;
  const lines = [...running, ...todo.filter(({ status }) => fitsWhole || status !== 'done').map(todoLine)];
  if (lines.length <= maxRows || maxRows < 2) return lines.slice(0, maxRows);
  return [...lines.slice(0, maxRows - 1), styled('dim', `  … ${counted(lines.length - maxRows + 1, 'other')}`)];
}

const toRows = (lines: Line[], paint: Paint) => expandTabs(paint(lines)).split('\n').slice(0, -1);
