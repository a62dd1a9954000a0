import { toFigureEntry } from '../../../archive/figures/writer.js';
import { IMPORTED_CODEC } from '../../../codecs/sketch.js';
import { type LogServices, LogWriter } from '../../../core/log/log-writer.js';
import { VerbatimError } from '../../../events/errors.js';
import type { Header, Source } from '../../../events/vocabulary.js';
import { sha256 } from '../../../platform/hash.js';
import { timeSlices } from '../../../platform/time-slices.js';
import type { FigureEntry } from '../../../seams/figure-table.js';
import type { ForeignItem, ForeignSetup, ForeignUsage, ImportContext } from '../../../seams/importer.js';
import { priceUsage } from '../../billing.js';
import { toHeaderSections, toHeaderTools } from '../../header.js';
import { ForeignLogWriter } from '../../log-writer.js';
import { contentToHash, ImportProgress } from '../import-progress.js';
import type { ImportServices } from '../import-services.js';
import type { FoundSession } from '../reading/discover.js';
import { BilledReplies } from './billed-replies.js';
import { FigureFollower } from './figure-follower.js';
import { HistoryPositions } from './history-positions.js';
import { ImportClock, isValidTime } from './import-clock.js';
import { ItemWriter, type LoggedItem, type PlacedItem, type PreparedItem } from './item-writer.js';

/** How much is held in memory between two commits. */
const MAX_BATCH_ITEMS = 1000;
const MAX_BATCH_CHARACTERS = 4 * 2 ** 20;
const SESSION_ID_LENGTH = 12;

/** What an import has added to a session. */
export interface Transcribed {
  newEvents: number;
  /** The figures of the whole session, if it has grown and they are known. */
  figures?: FigureEntry;
}

/** Derives a session's id from the program's own, so that the same log is always the same session. */
export function importedSessionId(program: string, foreignId: string): string {
  const hash = BigInt(`0x${sha256(`${program} ${foreignId}`)}`);
  return hash.toString(36).slice(-SESSION_ID_LENGTH);
}

/** Writes those items of another program's session that the store does not have yet. */
export async function transcribe(
  services: ImportServices,
  source: FoundSession,
  depth: number,
  context: ImportContext,
): Promise<Transcribed> {
  const target = await openTarget(services, source, depth);
  const { log, storedSeq, follower } = target;
  log.appended.subscribe((event) => follower.visit(event, log.state));
  try {
    const transcriber = new Transcriber(services, target, source.importer.name, context.skip);
    const inherited = source.session.inheritedItems?.(context);
    if (inherited) await transcriber.writeInherited(inherited);
    await transcriber.writeAll(source.session.items(context));
  } catch (error) {
    // Half a batch must not be stored without its checkpoint.
    log.break(error);
    throw error;
  } finally {
    await log.close();
  }

  const newEvents = log.state.seq - storedSeq;
  const figures = newEvents > 0 ? follower.figures : undefined;
  return { newEvents, figures: figures && toFigureEntry(figures, log.head.hash) };
}

/** The session that an import writes to. */
interface Target {
  log: LogWriter;
  clock: ImportClock;
  progress: ImportProgress;
  billed: BilledReplies;
  follower: FigureFollower;
  /** The seq of the last event that the store had before this import. */
  storedSeq: number;
}

/** Creates the session, or opens it where an earlier import stopped. */
async function openTarget(services: LogServices, { importer, session }: FoundSession, depth: number): Promise<Target> {
  const { store } = services;
  const program = importer.name;
  const id = importedSessionId(program, session.id);
  const progress = new ImportProgress(id);
  const billed = new BilledReplies();
  const follower = new FigureFollower(id);
  const clock = new ImportClock();
  clock.advanceTo(session.time);
  const ambient = { ...services.ambient, now: () => clock.now };
  // A batch must be committed together with its checkpoint.
  const clocked = { ...services, ambient, commitsOnlyOnRequest: true, keepsEventsPrivate: true };

  const storedSeq = (await store.head(id))?.seq ?? 0;
  if (storedSeq === 0) {
    const parent = session.parent ? importedSessionId(program, session.parent) : null;
    const foreign = { tool: program, id: session.id, cwd: session.cwd };
    const log = await LogWriter.create(clocked, id, { parent, depth, foreign });
    for (const event of log.uncommitted) follower.visit(event, log.state);
    return { log, clock, progress, billed, follower, storedSeq };
  }

  const isRemoved = (await store.list({ prefix: id })).length === 0;
  if (isRemoved) {
    const message = `Its session ${id} was removed, and the start is kept for a fork. Remove that fork first.`;
    throw new VerbatimError('usage', message);
  }

  const log = await LogWriter.open(clocked, id, (event, state, record) => {
    progress.visit(event);
    billed.visit(event);
    clock.advanceTo(Date.parse(event.time));
    follower.visit(event, state);
    follower.limitMemory(state, record.data.length);
  });
  return { log, clock, progress, billed, follower, storedSeq };
}

/** Prices a session's new items, and commits them in batches. */
class Transcriber {
  readonly #services: ImportServices;
  readonly #target: Target;
  readonly #skip: ImportContext['skip'];
  readonly #source: Source;
  readonly #itemWriter: ItemWriter;
  readonly #positions = new HistoryPositions();
  #header: Header;
  #batch: PreparedItem[] = [];
  #batchCharacters = 0;

  constructor(services: ImportServices, target: Target, program: string, skip: ImportContext['skip']) {
    const writer = new ForeignLogWriter(target.log, program);
    this.#services = services;
    this.#target = target;
    this.#skip = skip;
    this.#source = writer.source;
    this.#itemWriter = new ItemWriter(writer, target.clock, target.billed, skip);
    this.#header = {
      route: { provider: 'unknown', model: 'unknown', baseUrl: `imported:${program}` },
      codec: { id: IMPORTED_CODEC, version: 1 },
      options: {},
      system: [],
      tools: [],
    };
  }

  /** Writes the history that a new session starts with. It is not counted as items, so it must go into one commit. */
  async writeInherited(items: AsyncIterable<ForeignItem>): Promise<void> {
    const isNew = this.#target.log.state.history.entries.length === 0;
    for await (const item of items) {
      const placed = this.#place(item);
      if (placed && isNew) this.#batch.push({ ...placed, item: asHistory(placed.item), bill: {} });
    }
  }

  async writeAll(items: AsyncIterable<ForeignItem>): Promise<void> {
    for await (const item of items) {
      const placed = this.#place(item);
      if (!placed) continue;

      const content = contentToHash(placed.item);
      const news = this.#target.progress.take(placed, content);
      for (const next of news) this.#batch.push(await this.#prepare(next));
      if (news.length > 0) this.#batchCharacters += content.length;

      const isFull = this.#batch.length >= MAX_BATCH_ITEMS || this.#batchCharacters >= MAX_BATCH_CHARACTERS;
      if (!isFull) continue;
      await this.#commitBatch();
      await this.#services.store.renew(this.#target.log.lease);
    }
    await this.#commitBatch();
  }

  /** Follows an item. It returns nothing for one that does not become events. */
  #place(item: ForeignItem): PlacedItem | undefined {
    if (item.type === 'setup') this.#header = applySetup(this.#header, item, this.#source);
    const entryCount = this.#positions.follow(item);
    if (item.type === 'setup' || item.type === 'anchor' || entryCount === undefined) return undefined;
    return { item, header: this.#header, entryCount };
  }

  async #prepare(placed: PlacedItem): Promise<PreparedItem> {
    const { item, header, entryCount, hasGrown } = placed;
    const time = isValidTime(item.time) ? item.time : this.#target.clock.now;
    const usage = this.#checkedUsage(item);
    const bill = usage ? await priceUsage(this.#services, header.route, usage, time) : {};
    return { item, header, entryCount, hasGrown, bill };
  }

  /** A usage with an unreadable count is dropped, because an unknown cost is better than one that is too low. */
  #checkedUsage(item: LoggedItem): ForeignUsage | undefined {
    const usage = 'usage' in item ? item.usage : undefined;
    if (!usage || !Object.values(usage).some(Number.isNaN)) return usage;
    this.#skip('of tokens whose count is no whole number');
    return undefined;
  }

  async #commitBatch(): Promise<void> {
    if (this.#batch.length === 0) return;
    const { log, progress, follower } = this.#target;

    // Each statement of another session's commit needs a tick to start, and then runs beside this one's work.
    const giveWay = timeSlices();
    for (const prepared of this.#batch) {
      this.#itemWriter.write(prepared);
      await giveWay();
    }
    log.append({ type: 'import/advanced', source: 'core', data: progress.checkpoint() });
    follower.limitMemory(log.state, this.#batchCharacters);
    this.#batch = [];
    this.#batchCharacters = 0;

    await log.commit();
  }
}

/** Leaves an item nothing that would be billed. */
function asHistory(item: LoggedItem): LoggedItem {
  if (item.type === 'reply') return { ...item, isRecalled: true };
  return 'usage' in item ? { ...item, usage: undefined } : item;
}

/** Returns the header itself if the setup changes nothing, so that the items of a batch share one. */
function applySetup(header: Header, { provider, model, system, tools }: ForeignSetup, source: Source): Header {
  const route = { ...header.route, provider: provider || header.route.provider, model: model || header.route.model };
  const isSameRoute = route.provider === header.route.provider && route.model === header.route.model;
  if (isSameRoute && !system && !tools) return header;

  return {
    ...header,
    route,
    system: system ? toHeaderSections(system, source) : header.system,
    tools: tools ? toHeaderTools(tools, source) : header.tools,
  };
}
