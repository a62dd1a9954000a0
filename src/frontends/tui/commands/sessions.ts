import { existsSync } from 'node:fs';
import { counted } from '../../../events/texts.js';
import { writeOutput } from '../../cli/output/write-output.js';
import { oneLine } from '../../views/text.js';
import type { TerminalApp } from '../app.js';
import { NO_OR_YES } from '../input/forms.js';
import { pickSession, pickSessionToResume } from '../session/session-picker.js';

const DIGITS_OR_NOTHING = /^\d*$/;
const JSON_LINES_FILE = /\.jsonl?$/i;
const MAX_TITLE_WIDTH = 40;

/** Goes on with the session that the user names or picks. */
export async function resume(app: TerminalApp, reference: string): Promise<void> {
  const { sessions, current } = app;
  const id = reference ? await sessions.resolveId(reference) : await pickSessionToResume(app, current.workspace);
  if (id) await current.switchTo(await sessions.acquire(id));
}

/** Starts a session with the flags that Verbatim was started with. */
export async function startSession({ starter, current }: TerminalApp): Promise<void> {
  const session = await starter.start();
  if (session) await current.switchTo(session);
}

/** Starts a session with this one's settings, on an empty screen. */
export async function clear({ sessions, display, starter, current }: TerminalApp): Promise<void> {
  const settings = await sessions.defaults.ownSettings(current.id);
  // The address that Verbatim was started with may be another provider's. A port is still taken by this session.
  const session = await starter.start({ ...settings, baseUrl: settings?.baseUrl, publish: undefined });
  if (!session) return;

  const kept = await current.close();
  display.clear();
  if (kept) display.printNote(`/resume ${kept} goes back to the last conversation.`);
  await current.switchTo(session);
}

export async function fork({ sessions, current }: TerminalApp, text: string): Promise<void> {
  if (!DIGITS_OR_NOTHING.test(text)) throw new Error('Give the number of an event, or nothing for the latest.');

  const forked = await sessions.runtime.fork(current.id, { at: text ? Number(text) : undefined });
  await current.switchTo(await sessions.acquire(forked.session));
}

export async function compact({ sessions, current: { id } }: TerminalApp, focus: string): Promise<void> {
  const session = await sessions.acquire(id);
  if (session.state.turn) throw new Error('A turn is running. Wait for it, or stop it with Esc.');
  await sessions.compact(id, focus);
}

export async function rename({ sessions, display, current }: TerminalApp, text: string): Promise<void> {
  if (!text) throw new Error('Give a title, as in /rename Fix the parser');

  const { title } = await sessions.runtime.rename(current.id, text);
  display.printNote(`This session is now called "${title}".`);
}

/** Writes the session as a Markdown transcript, or to a `.jsonl` file as its log. */
export async function exportSession({ sessions, display, current }: TerminalApp, typed: string): Promise<void> {
  const { id } = current;
  const file = current.resolvePath(typed || `verbatim-${id}.md`);
  const exists = existsSync(file);
  if (exists && !(await confirm({ display }, `Replace ${file}?`))) return display.printNote('Nothing was written.');

  const format = JSON_LINES_FILE.test(file) ? 'jsonl' : 'markdown';
  await writeOutput(file, await sessions.runtime.export(id, { format }), exists);
  display.printNote(`Wrote ${file}`);
}

/** Removes the session that the user picks. If that is the current one, a new one takes its place. */
export async function remove(app: TerminalApp): Promise<void> {
  const { sessions, display, current } = app;
  const choice = { question: 'Remove which session?', workspace: current.workspace, offersCurrent: true };
  const picked = await pickSession(app, choice);
  const name = `"${oneLine(picked?.title ?? '', MAX_TITLE_WIDTH)}"`;
  if (!picked || !(await confirm(app, `Remove ${name} for good?`))) return display.printNote('Nothing was removed.');

  if (picked.id === current.id) await startSession(app);
  const { removed, kept } = await sessions.runtime.rm(picked.id);
  const others = removed.length > 1 ? `, with ${counted(removed.length - 1, 'session')} below it` : '';
  display.printNote(`Removed ${name}${others}.${kept.length > 0 ? ' Its forks keep what they inherit.' : ''}`);
}

async function confirm({ display }: Pick<TerminalApp, 'display'>, title: string): Promise<boolean> {
  return (await display.ask({ title, options: NO_OR_YES })) === 'yes';
}
