import { basename } from 'node:path';
import { timeAgo } from '../../views/text.js';
import type { TerminalApp } from '../app.js';
import type { Option } from './completions.js';

const TITLE = 'Type to search your earlier prompts. Enter puts one into the prompt.';
const MAX_PROMPTS = 5000;
/** Only this much of a prompt is searched, so that a few huge ones do not slow every key. */
const MAX_SEARCHED_LENGTH = 2000;
/** The list is drawn anew after so many sessions have been read. */
const SESSIONS_PER_UPDATE = 20;

/** Opens a search of the prompts of all sessions. The nearest are there at once, and the others come as they are read. */
export async function searchPrompts({ display: { input }, current }: TerminalApp): Promise<void> {
  const { history, attachments } = input.getSnapshot().context;
  const options = new Map<string, Option>();
  let isOpen = true;

  function add(value: string, hint?: string): void {
    const keywords = attachments.unfold(value.slice(0, MAX_SEARCHED_LENGTH)).text.slice(0, MAX_SEARCHED_LENGTH);
    const label = attachments.withLabels(value.slice(0, MAX_SEARCHED_LENGTH));
    if (!options.get(value)?.hint) options.set(value, { value, label, hint, keywords });
  }

  function settle(text: string | undefined): void {
    isOpen = false;
    if (text !== undefined) input.trigger.replaced({ text });
  }

  for (const text of history) add(text);
  input.trigger.formOpened({ form: { title: `${TITLE} …`, options: [...options.values()], settle } });

  const sessions = await current.earlierPrompts.sessionsNear(current.id, current.workspace);
  for (const [index, session] of sessions.entries()) {
    const prompts = await current.earlierPrompts.of(session);
    if (!isOpen || options.size >= MAX_PROMPTS) break;

    for (const { text, time } of prompts) add(text, `${timeAgo(time, Date.now())} · ${basename(session.cwd)}`);
    if (index % SESSIONS_PER_UPDATE === 0) input.trigger.formChanged({ change: { options: [...options.values()] } });
  }
  if (isOpen) input.trigger.formChanged({ change: { title: TITLE, options: [...options.values()] } });
}
