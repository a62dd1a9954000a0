import { titleFrom } from '../../../projections/session/title.js';
import type { ForeignItem } from '../../../seams/importer.js';

/** In an editor, Codex puts the open files and the selection first, and the user's own words after this line. */
const REQUEST_HEADING = '## My request for Codex:';
/** An element at the start of a prompt, such as an image's frame or a command that the user has run. */
const LEADING_ELEMENT = /^\s*<([\w-]+)(?:\s[^>]*)?>[\s\S]*?<\/\1>/;

/** Finds the first prompt of a log that has words of the user's, or for a subagent its own task. */
export class CodexTitles {
  #promptCount = 0;
  #isTitled = false;

  /** Gives the item back, with a title if it is that prompt and the log would otherwise be titled after other text. */
  withTitle(item: ForeignItem, isInherited: boolean): ForeignItem {
    if (item.type !== 'prompt' || this.#isTitled) return item;
    this.#promptCount++;

    const title = isInherited ? '' : titleFrom(ownWords(item.text));
    this.#isTitled = title !== '';
    const isUsualTitle = this.#promptCount === 1 && title === titleFrom(item.text);
    return title && !isUsualTitle ? { ...item, title } : item;
  }
}

function ownWords(prompt: string): string {
  let words = prompt.split(REQUEST_HEADING).at(-1) ?? '';
  while (LEADING_ELEMENT.test(words)) words = words.replace(LEADING_ELEMENT, '');
  return words;
}
