import { type Passage, splitIntoPassages } from '../../../codecs/stored/passages.js';
import { weighContent, weighText } from '../../../codecs/weights.js';
import { imagesOf, type Part, textOf, textParts } from '../../../events/content.js';
import { createItem, type Item, type ItemKind, type ItemLabel } from '../item.js';
import { workspacePath } from './called-file.js';
import { foreignSourceKey } from './source-key.js';

/** What a text is. The maker adds the key of its source. */
export type Label = Omit<ItemLabel, 'sourceKey'>;

const KINDS_OF_PASSAGES: Record<Passage['kind'], ItemKind> = {
  system: 'system',
  instructions: 'instructions',
  skills: 'note',
  skill: 'instructions',
  mcp: 'note',
  reminder: 'note',
  user: 'prompt',
  result: 'result',
};

/** The kinds of text into which another program puts files and notes, by the names that the splitter has for them. */
const SPLIT_KINDS: Partial<Record<ItemKind, Parameters<typeof splitIntoPassages>[1]>> = {
  system: 'system',
  prompt: 'user',
  note: 'reminder',
  result: 'result',
};

/** Turns the texts of one session into items, and keeps them all. */
export class ItemMaker {
  readonly items: Item[] = [];
  workspace = '';
  /** Another program wrote the events before this `seq`. A fork of its session goes on as Verbatim's own. */
  foreignUntil = 0;

  item(label: Label, weight: number, server?: string): Item {
    const isForeign = label.seq < this.foreignUntil || label.kind === 'unlogged';
    const item = createItem(
      { ...label, sourceKey: isForeign ? foreignSourceKey(label, server) : label.source },
      weight,
    );
    this.items.push(item);
    return item;
  }

  /** A section is one item, unless it is another program's. */
  section(label: Label, text: string): Item[] {
    return this.#split(label, text) ?? [this.item(label, weighText(text))];
  }

  /** A message is its text and each of its images. */
  message(label: Label, content: Part[]): Item[] {
    const text = textOf(content);
    const textItems = this.#split(label, text) ?? [this.item(label, weighContent(textParts(text)))];
    const imageItems = imagesOf(content).map((image) => this.item({ ...label, isImage: true }, weighContent([image])));
    return [...textItems, ...imageItems];
  }

  /** Splits another program's text into its sections, files and notes. Any other text gives undefined. */
  #split(whole: Label, text: string): Item[] | undefined {
    const splitKind = SPLIT_KINDS[whole.kind];
    if (!splitKind || whole.seq >= this.foreignUntil || text === '') return undefined;
    return splitIntoPassages(text, splitKind).map((passage) => {
      const label = passage.kind === 'result' ? whole : this.#labelOf(passage, whole);
      return this.item(label, weighContent(textParts(passage.text)), passage.server);
    });
  }

  #labelOf({ kind, name, file }: Passage, { seq, source }: Label): Label {
    return {
      seq,
      source,
      kind: KINDS_OF_PASSAGES[kind],
      name: kind === 'skills' ? kind : name,
      file: file && workspacePath(file, this.workspace),
    };
  }
}
