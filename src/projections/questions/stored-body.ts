import type { Block, Part } from '../../events/content.js';
import type { Data, Event, Stored } from '../../events/vocabulary.js';

/** The shortest text that a stored body refers to. A shorter one costs less to store again. */
export const MIN_REFERENCED_LENGTH = 40;

/** The texts of an event that a stored body can refer to, by their index here. The order is part of the format. */
export function referenceableTexts(event: Event): string[] {
  switch (event.type) {
    case 'request/header': {
      const { system, tools } = event.data;
      return [...system.map(({ text }) => text), ...tools.map(({ description }) => description)];
    }
    case 'inbox/added':
    case 'context/added':
    case 'tool/result':
    case 'assistant/message':
    case 'assistant/recalled':
      return event.data.content.map(rawText);
    default:
      return [];
  }
}

function rawText(item: Part | Block): string {
  if (item.type === 'image') return '';
  return item.type === 'call' ? item.arguments : item.text;
}

/** Folds a log that the tap wrote into the body of its latest request. */
export class StoredBodyReader {
  body = '';

  readonly #textsBySeq = new Map<number, string[]>();
  #isTapped = false;
  /** The latest body that is no probe. Ranges refer to this one. */
  #tappedBody = '';

  visit(event: Event): void {
    if (event.type === 'session/created' && event.data.foreign?.tool === 'tap') this.#isTapped = true;
    if (!this.#isTapped) return;

    if (event.type !== 'request/sent') this.#textsBySeq.set(event.seq, referenceableTexts(event));
    else this.#read(event.data);
  }

  #read({ stored, probe }: Data<'request/sent'>): void {
    if (!stored) return;
    this.body = stored.map((segment) => this.#expand(segment)).join('');
    if (probe === undefined) this.#tappedBody = this.body;
  }

  #expand(segment: Stored[number]): string {
    if (typeof segment === 'string') return segment;
    if (Array.isArray(segment)) return this.#tappedBody.slice(...segment);
    return JSON.stringify(this.#textsBySeq.get(segment.seq)?.[segment.text] ?? '');
  }
}
