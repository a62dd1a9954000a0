import { createHash, type Hash } from 'node:crypto';
import { callsOf } from '../../events/content.js';
import { VerbatimError } from '../../events/errors.js';
import type { Data, Event } from '../../events/vocabulary.js';
import type { ForeignReply } from '../../seams/importer.js';
import type { LoggedItem, PlacedItem } from './writing/item-writer.js';

/** How many items of a log have been imported, and a digest of them. */
export type Checkpoint = Data<'import/advanced'>;

/** A reply that this many items have followed does not grow any more. */
const MAX_TAIL_ITEMS = 1000;

/** A count of some items, and a hash of their content. */
class ItemDigest {
  readonly #hash: Hash;
  count: number;

  constructor(hash = createHash('sha1'), count = 0) {
    this.#hash = hash;
    this.count = count;
  }

  add(type: string, content: string): void {
    this.#hash.update(`${type} ${content.length} ${content}`);
    this.count++;
  }

  copy(): ItemDigest {
    return new ItemDigest(this.#hash.copy(), this.count);
  }

  get text(): string {
    return this.#hash.copy().digest('base64url');
  }
}

/** The latest reply and the items that have followed it. */
interface Tail {
  digestBefore: ItemDigest;
  reply: PlacedItem & { item: ForeignReply };
  following: PlacedItem[];
}

/** Counts and hashes a log's items, to tell which are new since an earlier import, and whether the others changed. */
export class ImportProgress {
  readonly #session: string;
  /** Of all items so far. */
  readonly #digest = new ItemDigest();
  /** Where the earlier import stopped, until the items have come that far. */
  #earlier: Checkpoint | undefined;
  /** Of the items so far that the earlier import has logged. */
  readonly #earlierDigest = new ItemDigest();
  #tail: Tail | undefined;
  /** An earlier release passed over counts that came with no reply, so the store may have fewer than the log. */
  #storedBareCounts = 0;
  readonly #missedBareCounts: PlacedItem[] = [];
  #purpose = '';

  constructor(session: string) {
    this.#session = session;
  }

  /** Takes an event that an earlier import has stored. */
  visit({ type, data }: Event): void {
    if (type === 'import/advanced') this.#earlier = data.items > 0 ? data : undefined;
    if (type === 'request/sent') this.#purpose = data.purpose;
    if (type !== 'assistant/message' || this.#purpose === 'step') return;
    if (data.content.length === 0 && !data.continues) this.#storedBareCounts++;
  }

  /**
   * Takes the next item, and returns what is to be written now. It fails if the items up to here are not those that
   * the earlier import saw, unless only the last reply has grown.
   */
  take(placed: PlacedItem, content: string): PlacedItem[] {
    const { item } = placed;
    this.#digest.add(item.type, content);
    if (!this.#earlier) return [placed];

    if (isBareCount(item) && --this.#storedBareCounts < 0) {
      this.#missedBareCounts.push(placed);
      return [];
    }

    this.#extendTail(placed);
    this.#earlierDigest.add(item.type, content);
    const { items, digest } = this.#earlier;
    if (this.#earlierDigest.count < items) return [];

    this.#earlier = undefined;
    const repeated = this.#earlierDigest.text === digest ? [] : this.#repeatGrownReply(digest);
    return [...this.#missedBareCounts, ...repeated];
  }

  checkpoint(): Checkpoint {
    return { items: this.#digest.count, digest: this.#digest.text };
  }

  #extendTail(placed: PlacedItem): void {
    const { item } = placed;
    if (item.type === 'reply' && !item.purpose) {
      this.#tail = { digestBefore: this.#earlierDigest.copy(), reply: { ...placed, item }, following: [] };
    } else if (this.#tail && this.#tail.following.push(placed) > MAX_TAIL_ITEMS) {
      this.#tail = undefined;
    }
  }

  #repeatGrownReply(digest: string): PlacedItem[] {
    const tail = this.#tail;
    const hasGrown = tail?.reply.item.blocks.some((_, blockCount) => digestWhenCut(tail, blockCount) === digest);
    if (tail && hasGrown) return [{ ...tail.reply, hasGrown }, ...tail.following];

    throw new VerbatimError(
      'bad_export',
      `The log has changed in the part that session ${this.#session} was made from. To take it as it is now: verbatim rm ${this.#session}, and import it by its name.`,
    );
  }
}

/** Returns the digest that an import took if it saw only the first blocks of the last reply. */
function digestWhenCut({ digestBefore, reply, following }: Tail, blockCount: number): string {
  const { blocks, time } = reply.item;
  const items: LoggedItem[] = [{ ...reply.item, blocks: blocks.slice(0, blockCount) }];

  // Before its first call, the reply looked like the end of the turn.
  const seemedFinal = callsOf(blocks).length > 0 && callsOf(blocks.slice(0, blockCount)).length === 0;
  if (seemedFinal) items.push({ type: 'end', time, status: 'completed' });
  items.push(...following.map(({ item }) => item));

  const digest = digestBefore.copy();
  for (const item of items.slice(0, following.length + 1)) digest.add(item.type, contentToHash(item));
  return digest.text;
}

const isBareCount = (item: LoggedItem) => item.type === 'reply' && Boolean(item.purpose) && item.blocks.length === 0;

/** The part of an item that must not change once it has been imported. */
export function contentToHash(item: LoggedItem): string {
  if ('text' in item) return item.text;
  return 'blocks' in item ? JSON.stringify(item.blocks) : '';
}
