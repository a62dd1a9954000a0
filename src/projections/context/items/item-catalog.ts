import type { Plan } from '../../../codecs/codec.js';
import type { Entry, InputEntry, ReplyEntry, Tag } from '../../../codecs/entry.js';
import { weighContent, weighText } from '../../../codecs/weights.js';
import { type Call, callsOf, textOf } from '../../../events/content.js';
import { meantCall } from '../../../events/deferred-call.js';
import type { EventOf, Header } from '../../../events/vocabulary.js';
import type { Item } from '../item.js';
import { type CalledFile, calledFile, workspacePath } from './called-file.js';
import { EarlierReads } from './earlier-reads.js';
import type { ItemMaker, Label } from './item-maker.js';
import type { OfferedTool, OfferedTools } from './offered-tools.js';
import { sendsReasoning, weighReasoning } from './reasoning.js';

/** A call as the model meant it, with the file that it is about. */
interface CallWithFile extends Call {
  file: CalledFile | undefined;
}

/** Finds the items of a session's headers and entries. Each text becomes an item once, however often it is shown. */
export class ItemCatalog {
  readonly #make: ItemMaker;
  readonly #tools: OfferedTools;
  readonly #itemsByEvent = new Map<number, Item[]>();
  readonly #earlierReads = new EarlierReads();
  /** The items of the latest header, by the JSON of their section or tool. A new header repeats most of them. */
  #headerItems = new Map<string, Item[]>();

  constructor(maker: ItemMaker, tools: OfferedTools) {
    this.#tools = tools;
    this.#make = maker;
  }

  /** The items of a header, in the order in which its provider caches them. */
  headerItems({ codec, header: { seq, data } }: Plan, offered: OfferedTool[]): Item[] {
    const earlier = this.#headerItems;
    this.#headerItems = new Map();
    const itemsOf = (content: unknown, make: () => Item[]) => {
      const key = JSON.stringify(content);
      const items = earlier.get(key) ?? make();
      earlier.delete(key);
      this.#headerItems.set(key, items);
      return items;
    };

    const system = data.system.flatMap((section) => itemsOf(section, () => this.#sectionItems(seq, section)));
    const tools = offered.flatMap((tool) => itemsOf(tool, () => [this.#schemaItem(seq, tool)]));
    if (codec.id !== 'imported') return codec.cachesToolsFirst ? [...tools, ...system] : [...system, ...tools];

    const lacking = lackingParts(data);
    const standIn = lacking ? itemsOf(lacking, () => [this.#make.item(unloggedLabel(seq, lacking), 0)]) : [];
    return [...standIn, ...tools, ...system];
  }

  /** The items of an entry that a request shows. */
  entryItems(plan: Plan, entry: Entry): Item[] {
    const items = entry.role === 'user' ? this.#inputItems(entry) : this.#replyItems(plan, entry);
    return items.filter((item) => {
      if (item.isImage) return entry.seq > plan.withheld.images;
      return item.kind !== 'reasoning' || (entry.role === 'assistant' && sendsReasoning(plan, entry));
    });
  }

  /** Makes an item for tokens by which a request has grown, and that nothing in the log accounts for. */
  unloggedItem(seq: number, tokens: number): Item {
    const item = this.#make.item(unloggedLabel(seq, 'other text and images'), 0);
    item.tokens = tokens;
    return item;
  }

  #sectionItems(seq: number, { name, source, text }: Header['system'][number]): Item[] {
    return this.#make.section({ seq, source, kind: 'system', name }, text);
  }

  #schemaItem(seq: number, { source, name, weight }: OfferedTool): Item {
    return this.#make.item({ seq, source, kind: 'schema', tool: name }, weight);
  }

  #inputItems(input: InputEntry): Item[] {
    return this.#once(input.tag, () => this.#make.message(this.#inputLabel(input), input.content));
  }

  /** The key of a note that holds an instruction file is that file's path. */
  #inputLabel({ tag, key, isSummary }: InputEntry): Label {
    if (isSummary) return { ...tag, kind: 'summary' };
    if (tag.source === 'user') return { ...tag, kind: 'prompt' };
    if (key?.startsWith('/')) return { ...tag, kind: 'instructions', file: workspacePath(key, this.#make.workspace) };
    return { ...tag, kind: 'note', name: key };
  }

  #replyItems(plan: Plan, reply: ReplyEntry): Item[] {
    const { tag, content, results } = reply;
    const calls = callsOf(content)
      .map(meantCall)
      .map((call) => this.#withFile(call));

    const ownItems = this.#once(tag, () => [
      ...this.#unlessEmpty({ ...tag, kind: 'reasoning' }, weighReasoning(plan, reply)),
      ...this.#unlessEmpty({ ...tag, kind: 'reply' }, weighText(textOf(content))),
      ...calls.map((call) => this.#make.item(callLabel(tag, 'call', call), weighContent([call]))),
    ]);
    const resultItems = calls.flatMap((call, index) => {
      const result = results[index];
      return result ? this.#once(result, () => this.#resultItems(call, result)) : [];
    });
    return [...ownItems, ...resultItems];
  }

  #withFile(call: Call): CallWithFile {
    const [name = call.name] = this.#tools.namesFor(call.name);
    return { ...call, name, file: calledFile(call, this.#make.workspace) };
  }

  #resultItems(call: CallWithFile, result: EventOf<'tool/result'>): Item[] {
    const { content, outcome } = result.data;
    const items = this.#make.message(callLabel(result, 'result', call), content);
    if (!call.file || outcome !== 'ok') return items;

    const fileItems = items.filter(({ kind }) => kind === 'result');
    const [first] = fileItems;
    if (call.file.isRead && first) {
      const sameAs = this.#earlierReads.add(call.file.path, call.arguments, content, first);
      for (const item of fileItems) item.sameAs = sameAs;
      first.isRead = true;
    } else {
      this.#earlierReads.forget(call.file.path);
    }
    return items;
  }

  #once({ seq }: Tag, make: () => Item[]): Item[] {
    const items = this.#itemsByEvent.get(seq) ?? make();
    this.#itemsByEvent.set(seq, items);
    return items;
  }

  #unlessEmpty(label: Label, weight: number): Item[] {
    return weight > 0 ? [this.#make.item(label, weight)] : [];
  }
}

function callLabel({ seq, source }: Tag, kind: 'call' | 'result', { name, file }: CallWithFile): Label {
  return { seq, source, kind, tool: name, file: file?.path };
}

const unloggedLabel = (seq: number, name: string): Label => ({ seq, source: 'core', kind: 'unlogged', name });

/** Names what an imported header lacks. Few programs write their system prompt and their tools to their logs. */
function lackingParts({ system, tools }: Header): string {
  const lacksSystem = system.length === 0 ? ['system prompt'] : [];
  const lacksTools = tools.length === 0 ? ['tool schemas'] : [];
  return [...lacksSystem, ...lacksTools].join(' and ');
}
