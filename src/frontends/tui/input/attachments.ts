import { basename } from 'node:path';
import { counted } from '../../../events/texts.js';
import { formatCount } from '../../views/layout.js';
import { oneLine } from '../../views/text.js';

/** A long paste or an image in the prompt. */
export interface Attachment {
  /** What the user sees in its place. */
  label: string;
  /** What the model reads in its place. */
  text: string;
  image?: Uint8Array;
}

/** A prompt as it is sent. */
export interface Unfolded {
  text: string;
  images: Uint8Array[];
}

/** A paste is folded if it has more than this. */
const MAX_UNFOLDED = { lines: 5, characters: 800 };
const MAX_NAME_WIDTH = 40;

/** Marks are taken from the far end of Unicode's last private plane, which no common font uses. */
const FIRST_MARK = 0x10fffd;
const PRIVATE_CHARACTER = /[\u{100000}-\u{10fffd}]/gu;

/**
 * The pastes and images of all prompts so far. In the editor each is one character, its mark. So the cursor steps over
 * it, no key can delete half of it, and it comes back with an earlier prompt.
 */
export class Attachments {
  readonly #byMark = new Map<string, Attachment>();

  /** Gives what to type for a pasted text: a mark if the text is long, and else the text. */
  addPaste(text: string): string {
    const lines = text.trimEnd().split('\n').length;
    if (lines <= MAX_UNFOLDED.lines && text.length <= MAX_UNFOLDED.characters) return text;

    const size = lines > 1 ? counted(lines, 'line') : `${formatCount(text.length)} characters`;
    return this.#add({ label: `[Pasted ${size}]`, text });
  }

  /** Gives the mark of an image. The model is told the file that it is from, or else its number. */
  addImage(image: Uint8Array, file?: string): string {
    const name = file ?? String([...this.#byMark.values()].filter((earlier) => earlier.image).length + 1);
    return this.#add({ label: `[Image ${oneLine(basename(name), MAX_NAME_WIDTH)}]`, text: `[Image ${name}]`, image });
  }

  /** Gives a text of the editor as the user sees it. */
  withLabels(typed: string): string {
    return typed.replace(PRIVATE_CHARACTER, (mark) => this.#byMark.get(mark)?.label ?? mark);
  }

  unfold(typed: string): Unfolded {
    const text = typed.replace(PRIVATE_CHARACTER, (mark) => this.#byMark.get(mark)?.text ?? mark);
    const images = this.#marksIn(typed).flatMap((mark) => this.#byMark.get(mark)?.image ?? []);
    return { text, images };
  }

  /** Takes a prompt that was unfolded and then edited, and folds again what it still has of the original's. */
  foldAgain(edited: string, original: string): string {
    return this.#marksIn(original).reduce(
      (text, mark) => text.replace(this.#byMark.get(mark)?.text ?? mark, mark),
      edited,
    );
  }

  #add(attachment: Attachment): string {
    const mark = String.fromCodePoint(FIRST_MARK - this.#byMark.size);
    this.#byMark.set(mark, attachment);
    return mark;
  }

  #marksIn(typed: string): string[] {
    return typed.match(PRIVATE_CHARACTER) ?? [];
  }
}
