import { partsText } from '../../../events/texts.js';
import { cacheLines } from '../../views/reports/cache.js';
import { windowLines } from '../../views/reports/context.js';
import { costLines } from '../../views/reports/cost.js';
import { treeLines } from '../../views/reports/tree.js';
import { unseenFileLines } from '../../views/reports/unseen.js';
import { whyLines } from '../../views/reports/why.js';
import type { TerminalApp } from '../app.js';
import { outputLines } from '../output/command-output.js';
import { indent } from '../output/transcript.js';

const MAX_MATCHES = 5;
const COST_TABLE_COLUMNS = 120;
const EVENT_NUMBER = /^[1-9]\d{0,9}$/;

/** Shows how full the context window is, and what filled the last request. */
export async function showContext({ sessions, display, current: { id } }: TerminalApp): Promise<void> {
  const { state } = await sessions.acquire(id);
  if (state.requests.count === 0) return display.printNote('The context is empty until you send a message.');

  const profile = await sessions.runtime.context(id, { request: 'last', by: 'file' });
  const { contextWindow } = await sessions.overviews.totals(id);
  display.print(windowLines(profile, contextWindow));
}

export async function showWhy({ sessions, display, current: { id } }: TerminalApp, text: string): Promise<void> {
  const { matches, files = [] } = await sessions.runtime.why(id, text, { ignoreCase: true });
  if (matches.length === 0) display.printNote('The log does not hold that text.');
  else display.print(whyLines(id, matches, MAX_MATCHES, 'which "verbatim why" shows'));
  if (files.length > 0) display.print(unseenFileLines(files));
}

export async function showCache({ sessions, display, current }: TerminalApp): Promise<void> {
  display.print(cacheLines(await sessions.overviews.cacheReport(current.id)));
}

export async function showCost({ sessions, display, current }: TerminalApp): Promise<void> {
  const lines = costLines(await sessions.runtime.cost(current.id));
  const fitsTables = display.screen.getSnapshot().context.size.columns >= COST_TABLE_COLUMNS;
  const totals = lines.slice(lines.lastIndexOf('') + 1);
  display.print(fitsTables ? lines : totals);
}

export async function showTree({ sessions, display, current }: TerminalApp): Promise<void> {
  display.print(treeLines(await sessions.runtime.tree(current.id)));
}

export async function showOutput(
  { sessions: { feed }, display, current: { id } }: TerminalApp,
  text: string,
): Promise<void> {
  const [event] = EVENT_NUMBER.test(text) ? await feed.events(id, 1, Number(text) - 1) : [];
  if (event?.type !== 'tool/result') throw new Error('Give the number that stands below a folded output.');

  const { whole: fullOutput, content } = event.data;
  const output = fullOutput ? new TextDecoder().decode(await feed.blob(id, fullOutput)) : partsText(content);
  display.print(indent(outputLines(output, undefined)));
}
