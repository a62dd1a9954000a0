import type { Block } from '../../events/content.js';
import { callText, partsText } from '../../events/texts.js';
import { type Data, type Event, type Header, qualifiedModel } from '../../events/vocabulary.js';

interface Section {
  title: string;
  body: string;
}

type InboxItem = Data<'inbox/added'>;

const MIN_FENCE_LENGTH = 3;
const BACKTICK_RUN = /`+/g;
const UNSAFE_IN_HEADING = /[^\w .:/-]/g;

/** A whole session in Markdown, in the order in which the model was shown it. Compactions take nothing out. */
export function markdownTranscript(session: string, events: Event[]): string {
  const inbox = new Map<number, InboxItem>();
  const blocks = [`# Session ${session}`];
  for (const event of events) {
    if (event.type === 'inbox/added') inbox.set(event.seq, event.data);

    const section = eventSection(event, inbox);
    if (!section) continue;
    const heading = `## ${section.title} (event ${event.seq}, ${safeInHeading(event.time)})`;
    blocks.push(`${heading}\n\n${section.body}`.trimEnd());
  }
  return `${blocks.join('\n\n')}\n`;
}

/** Gives undefined for an event that is no part of the conversation. */
function eventSection(event: Event, inbox: Map<number, InboxItem>): Section | undefined {
  switch (event.type) {
    case 'inbox/claimed':
      return inputSection(inbox.get(event.data.item));
    case 'request/header':
      return modelSection(event.data);
    case 'context/added':
    case 'repair/noted':
      return { title: `Context from ${safeInHeading(event.source)}`, body: fenced(partsText(event.data.content)) };
    case 'assistant/recalled':
    case 'assistant/message':
      return replySection(event.data.content);
    case 'assistant/stopped':
      return { title: 'Stopped reply', body: fenced(event.data.text) };
    case 'external/activity':
      return { title: 'External agent’s activity', body: fenced(event.data.text) };
    case 'external/ended':
      return { title: 'External agent’s answer', body: fenced(event.data.text) };
    case 'call/made':
      return { title: `Call by ${safeInHeading(event.source)}`, body: fenced(callText(event.data)) };
    case 'tool/result':
      return { title: `Result: ${event.data.outcome}`, body: fenced(partsText(event.data.content)) };
    case 'history/compacted': {
      const { from, to } = event.data;
      return { title: 'Compaction', body: `From here on, a summary stood for events ${from} to ${to}.` };
    }
    case 'turn/ended':
      return endingSection(event.data);
    default:
      return undefined;
  }
}

function inputSection(item: InboxItem | undefined): Section | undefined {
  if (!item || item.kind === 'compact') return undefined;
  return { title: item.from ? `Agent ${item.from.session}` : 'User', body: fenced(partsText(item.content)) };
}

/** The model, and those system sections that no plugin wrote. */
function modelSection({ route, system }: Header): Section {
  const sections = system.filter(({ source }) => !source.startsWith('plugin:'));
  const texts = [qualifiedModel(route), ...sections.map(({ text }) => text)];
  return { title: 'Model', body: texts.map(fenced).join('\n\n') };
}

function replySection(content: Block[]): Section {
  const blocks = content.filter((block) => block.type === 'call' || block.text !== '');
  return { title: 'Assistant', body: blocks.map(blockMarkdown).join('\n\n') };
}

function blockMarkdown(block: Block): string {
  switch (block.type) {
    case 'text':
      return fenced(block.text);
    case 'reasoning':
      return `Reasoning:\n\n${fenced(block.text)}`;
    case 'call':
      return `Call:\n\n${fenced(callText(block))}`;
  }
}

function endingSection({ status, error }: Data<'turn/ended'>): Section | undefined {
  if (status === 'completed') return undefined;
  return { title: `Turn ended: ${status}`, body: error ? fenced(error.message) : '' };
}

/** Puts a text in a fence that it cannot close, so that it can bring no link, image or HTML into the page. */
function fenced(text: string): string {
  const runs: string[] = text.match(BACKTICK_RUN) ?? [];
  const length = runs.reduce((needed, run) => Math.max(needed, run.length + 1), MIN_FENCE_LENGTH);
  const fence = '`'.repeat(length);
  return `${fence}text\n${withoutFinalNewline(text)}\n${fence}`;
}

const withoutFinalNewline = (text: string) => (text.endsWith('\n') ? text.slice(0, -1) : text);

const safeInHeading = (text: string) => text.replace(UNSAFE_IN_HEADING, '_');
