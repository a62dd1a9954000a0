import { type IndexedSession, listDescendants } from '../../core/log/catalog.js';
import { readPages } from '../../core/log/read-log.js';
import { textOf } from '../../events/content.js';
import { parseRecord } from '../../events/record.js';
import { callTitle } from '../../events/texts.js';
import { isSharedLog, sessionStatus } from '../../projections/session/summary.js';
import type { Store } from '../../seams/store.js';
import type { LiveSession } from '../../session/live-session.js';
import { parseTodoNote, type TodoItem, type Work, type WorkChild, type WorkJob } from '../views/chat/work.js';
import { oneLine } from '../views/text.js';
import type { RecentCalls } from './questions.js';

const TODO_SOURCE = 'plugin:todo';
/** How far back a todo list is looked for in a session that this process does not have open. */
const TODO_SEARCH_EVENTS = 2000;
const MAX_ACTIVITY_WIDTH = 200;

/** Where the work of a session is learnt, beside the store. */
interface WorkSources {
  calls: RecentCalls;
  findOpen(session: string): LiveSession | undefined;
  mask(text: string): string;
}

/** Reads the jobs, the descendants and the todo list of sessions. */
export class SessionWork {
  readonly #store: Store;
  readonly #sources: WorkSources;
  /** The latest list of each session whose log has been searched, and how far. */
  readonly #todos = new Map<string, { seq: number; todo: TodoItem[] }>();

  constructor(store: Store, sources: WorkSources) {
    this.#store = store;
    this.#sources = sources;
  }

  async read(id: string): Promise<Work> {
    const descendants = await listDescendants(this.#store, id);
    const agents = descendants.filter((one) => !isSharedLog(one) && !one.isExperiment);
    const open = this.#sources.findOpen(id);
    return {
      jobs: open ? this.#jobsOf(open) : [],
      children: this.#childrenOf(id, agents, 1),
      todo: open ? todoInHistory(open) : await this.#todoInLog(id),
    };
  }

  #jobsOf({ jobs }: LiveSession): WorkJob[] {
    return jobs.map(({ id, command, startedAt, output: { ending } }) => {
      return { id, command, startedAt, ending: ending && this.#sources.mask(ending) };
    });
  }

  /** Each child is followed by its own descendants. */
  #childrenOf(parent: string, agents: IndexedSession[], depth: number): WorkChild[] {
    return agents
      .filter((agent) => agent.parent === parent)
      .flatMap((child) => [this.#describeChild(child, depth), ...this.#childrenOf(child.id, agents, depth + 1)]);
  }

  #describeChild(child: IndexedSession, depth: number): WorkChild {
    const { id, title, name, isOpen } = child;
    const call = this.#sources.calls.latest(id);
    const activity = call && oneLine(callTitle(call), MAX_ACTIVITY_WIDTH);
    return { id, title, name, depth, status: sessionStatus(child, isOpen), activity };
  }

  async #todoInLog(id: string): Promise<TodoItem[]> {
    const head = (await this.#store.head(id))?.seq ?? 0;
    const known = this.#todos.get(id);
    let todo = known?.todo ?? [];

    const after = Math.max(known?.seq ?? 0, head - TODO_SEARCH_EVENTS);
    for await (const page of readPages(this.#store, id, after, head)) {
      const record = page.findLast(({ type, source }) => type === 'context/added' && source === TODO_SOURCE);
      const note = record && parseRecord(record);
      if (note?.type === 'context/added') todo = parseTodoNote(textOf(note.data.content));
    }
    this.#todos.set(id, { seq: head, todo });
    return todo;
  }
}

function todoInHistory({ state }: LiveSession): TodoItem[] {
  const note = state.history.entries.findLast(({ tag }) => tag.source === TODO_SOURCE);
  return note?.role === 'user' ? parseTodoNote(textOf(note.content)) : [];
}
