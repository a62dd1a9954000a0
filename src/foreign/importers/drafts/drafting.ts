import type { PlannedSession } from '../import-plan.js';
import type { ImportSetup } from '../import-services.js';
import { type Draft, Drafter, type DraftOrder } from './draft.js';
import { DraftThread } from './draft-thread.js';

/** With this many bundles, the other thread has enough to do until this one has stored a bundle and can ask again. */
const BUNDLES_IN_THREAD = 2;

/** Shares the drafting between two threads. This one also has the store to serve, so it takes only what is left. */
export class Drafting {
  readonly #here: Drafter;
  readonly #thread: DraftThread;
  #bundlesInThread = 0;
  #isDraftingHere = false;

  constructor(setup: ImportSetup) {
    this.#here = new Drafter(setup);
    this.#thread = new DraftThread(setup);
  }

  /** Gives the drafts by session. A session that has none has to be imported in the usual way. */
  async draftAll(sessions: PlannedSession[]): Promise<Map<string, Draft>> {
    const orders = sessions.map(toOrder);
    const isLeftOver = this.#bundlesInThread >= BUNDLES_IN_THREAD && !this.#isDraftingHere;
    const drafts = await (isLeftOver ? this.#draftHere(orders) : this.#draftInThread(orders));
    return new Map(drafts.filter((draft) => draft !== undefined).map((draft) => [draft.session, draft]));
  }

  close(): Promise<void> {
    return this.#thread.close();
  }

  async #draftHere(orders: DraftOrder[]): Promise<(Draft | undefined)[]> {
    this.#isDraftingHere = true;
    const drafts = [];
    for (const order of orders) drafts.push(await this.#here.draft(order));
    this.#isDraftingHere = false;
    return drafts;
  }

  async #draftInThread(orders: DraftOrder[]): Promise<(Draft | undefined)[]> {
    this.#bundlesInThread++;
    const drafts = await Promise.all(orders.map((order) => this.#thread.draft(order)));
    this.#bundlesInThread--;
    return drafts;
  }
}

function toOrder({ id, source, depth }: PlannedSession): DraftOrder {
  return { session: id, file: source.file, program: source.importer.name, foreignId: source.session.id, depth };
}
