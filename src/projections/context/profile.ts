import type { Source } from '../../events/vocabulary.js';
import { type Advice, Adviser } from './advice.js';
import { Dearest } from './dearest.js';
import { dearestFirst, type Item, type ItemKind, isMessage } from './item.js';
import { absolutePath } from './items/called-file.js';
import { addPaid, dearestPaidFirst, NOTHING_PAID, type Paid, toPaid } from './paid.js';
import type { SessionContext } from './reader.js';
import { createAmountsRounder } from './rounding.js';
import { type EventPlace, Tally } from './tally.js';

/** What the rows of a profile can be. */
export const GROUPINGS = ['source', 'tool', 'file', 'project'] as const;
export type Grouping = (typeof GROUPINGS)[number];

/** What one source, tool, file or project was billed. */
export interface ContextRow extends Paid {
  key: string;
  /** The events that hold the row's dearest items. */
  events: EventPlace[];
}

/** One thing in one session's context, and what it cost over its life there. */
export interface ContextItem extends Paid, EventPlace {
  kind: ItemKind;
  source: Source;
  name?: string;
  tool?: string;
  file?: string;
  isImage?: true;
  /** Set on the result of a call that read the file. */
  isRead?: true;
  /** The first counted request that showed the item. */
  firstRequest: number | null;
  /** Set if that request is not among those of the profile, because it came before the period or the fork. */
  isFirstRequestLeftOut?: true;
  /** How many of the profile's requests showed the item, and so paid for it. */
  requests: number;
}

/** What some requests' input was spent on. */
export interface ContextProfile {
  by: Grouping;
  total: Paid;
  requests: number;
  /** The rows add up to the total. The dearest comes first. */
  rows: ContextRow[];
  /** The dearest single things: up to 20 of the histories, and as many of those that every request has. */
  items: ContextItem[];
  advice: Advice[];
  /** Whether some of the sessions were imported, so that what their requests held is estimated from transcripts. */
  isEstimate: boolean;
}

/** Where a session belongs. */
export interface Project {
  folder: string;
  /** Set if the profile spans several projects, in which one relative path would name several files. */
  needsFullPaths: boolean;
}

/** An item with its session, and with the name that its file has in the profile. */
interface PlacedItem {
  session: string;
  item: Item;
  file: string | undefined;
}

/** When rows are by tool or by file, the items that have none are in a row for their kind. */
const KIND_ROWS: Record<ItemKind, string> = {
  system: '(system prompt)',
  schema: '(tool schemas)',
  instructions: '(instructions)',
  note: '(notes)',
  prompt: '(prompts)',
  summary: '(summaries)',
  reasoning: '(reasoning)',
  reply: '(replies)',
  call: '(other calls)',
  result: '(other results)',
  unlogged: '(not in the log)',
};

const MAX_ITEMS = 20;

/** Adds sessions up into a profile. It keeps the rows and a few items, so a session can be let go once it is added. */
export class ProfileBuilder {
  readonly #by: Grouping;
  readonly #tallies = new Map<string, Tally>();
  readonly #dearestStanding = new Dearest<PlacedItem>(MAX_ITEMS);
  readonly #dearestMessages = new Dearest<PlacedItem>(MAX_ITEMS);
  readonly #adviser = new Adviser();
  #requests = 0;
  #isEstimate = false;

  constructor(by: Grouping = 'source') {
    this.#by = by;
  }

  add(context: SessionContext, project: Project = { folder: context.workspace, needsFullPaths: false }): void {
    const { session } = context;
    const nameFile = (path: string) => (project.needsFullPaths ? absolutePath(path, project.folder) : path);

    for (const item of context.items) {
      const file = item.file && nameFile(item.file);
      this.#tallyOf(this.#keyOf(item, file, project)).add(item.spend, { session, seq: item.seq });
      const dearest = isMessage(item) ? this.#dearestMessages : this.#dearestStanding;
      dearest.add(item.spend, { session, item, file });
    }
    if (!context.hasProbes) this.#adviser.add(context, nameFile);
    this.#requests += context.requests;
    this.#isEstimate ||= context.isImported;
  }

  get profile(): ContextProfile {
    const round = createAmountsRounder();
    const rows = [...this.#tallies]
      .sort(([, a], [, b]) => dearestFirst(a.spend, b.spend))
      .map(([key, { spend, events }]) => ({ key, ...toPaid(spend, round), events }))
      .filter(({ tokens, usd }) => tokens > 0 || usd !== 0)
      .sort(dearestPaidFirst);

    return {
      by: this.#by,
      total: rows.reduce<Paid>(addPaid, NOTHING_PAID),
      requests: this.#requests,
      rows,
      items: [...this.#dearestStanding.values, ...this.#dearestMessages.values]
        .map(toContextItem)
        .sort(dearestPaidFirst),
      advice: this.#adviser.advice,
      isEstimate: this.#isEstimate,
    };
  }

  #keyOf(item: Item, file: string | undefined, project: Project): string {
    const keys = { source: item.sourceKey, tool: item.tool, file, project: project.folder || '(no project)' };
    return keys[this.#by] || KIND_ROWS[item.kind];
  }

  #tallyOf(key: string): Tally {
    const tally = this.#tallies.get(key) ?? new Tally();
    this.#tallies.set(key, tally);
    return tally;
  }
}

function toContextItem({ session, item, file }: PlacedItem): ContextItem {
  const { seq, kind, source, name, tool, isImage, isRead, enteredAt, spend } = item;
  const isFirstRequestLeftOut = enteredAt?.isCharged === false || undefined;
  const optional = Object.entries({ name, tool, file, isImage, isRead, isFirstRequestLeftOut }).filter(
    ([, value]) => value !== undefined,
  );
  return {
    session,
    seq,
    kind,
    source,
    ...Object.fromEntries(optional),
    firstRequest: enteredAt?.request ?? null,
    requests: spend.requests,
    ...toPaid(spend),
  };
}
