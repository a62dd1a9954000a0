import { join, relative } from 'node:path';
import { type IndexedSession, indexedSessions } from '../../core/log/catalog.js';
import { hasErrorCode } from '../../events/errors.js';
import { isWithin } from '../../platform/files/path-ancestry.js';
import type { ChangeEvent } from '../../projections/questions/file-history.js';
import { mayHavePath } from '../../projections/session/path-filter.js';
import type { Store } from '../../seams/store.js';
import { readFileLog } from '../history.js';

/** A logged change, and the folder that its paths are relative to. */
export interface PlacedEvent {
  event: ChangeEvent;
  workspace: string;
}

/** The file that a fork's folder took one of its files from, and when. */
export interface Original {
  file: string;
  forkedAt: string;
}

/** Finds the logs that have changes to a file. The index says which they may be, so that no others are read. */
export class ChangingSessions {
  /** One sentence for each log that could not be read. */
  readonly warnings: string[] = [];
  readonly #store: Store;
  /** The most recently written first. */
  readonly #sessions: IndexedSession[];
  readonly #read = new Map<string, Promise<PlacedEvent[]>>();

  static async open(store: Store): Promise<ChangingSessions> {
    return new ChangingSessions(store, await indexedSessions(store));
  }

  private constructor(store: Store, sessions: IndexedSession[]) {
    this.#store = store;
    this.#sessions = sessions;
  }

  /** The changes of the sessions that may have changed this absolute path. */
  thatMayChange(file: string): Promise<PlacedEvent[]> {
    const around = this.#around(file);
    return this.#eventsOf(around.filter(({ cwd, changedPaths }) => mayHavePath(changedPaths, relative(cwd, file))));
  }

  /** The changes of the latest sessions whose workspace holds this absolute path. */
  latestAround(file: string, count: number): Promise<PlacedEvent[]> {
    return this.#eventsOf(this.#around(file).slice(0, count));
  }

  workspaceOf(session: string): string | undefined {
    return this.#sessions.find(({ id }) => id === session)?.cwd;
  }

  /** If this absolute path is in a folder that a fork made, gives the file that it came from, and so on back. */
  originalsOf(file: string, before = Number.POSITIVE_INFINITY): Original[] {
    for (const { cwd, origin, createdAt } of this.#sessions) {
      if (origin === null || !isWithin(file, cwd) || Date.parse(createdAt) >= before) continue;
      const source = this.workspaceOf(origin);
      if (source === undefined || source === cwd) continue;

      const original = join(source, relative(cwd, file));
      return [{ file: original, forkedAt: createdAt }, ...this.originalsOf(original, Date.parse(createdAt))];
    }
    return [];
  }

  #around(file: string): IndexedSession[] {
    return this.#sessions.filter(({ cwd, changedPaths }) => changedPaths !== undefined && isWithin(file, cwd));
  }

  /** Oldest first. An event that forks share is given once. */
  async #eventsOf(sessions: IndexedSession[]): Promise<PlacedEvent[]> {
    const events = new Map<string, PlacedEvent>();
    for (const session of sessions) {
      const reading = this.#read.get(session.id) ?? this.#readChanges(session);
      this.#read.set(session.id, reading);
      for (const placed of await reading) {
        events.set(`${placed.event.session} ${placed.event.seq} ${placed.workspace}`, placed);
      }
    }
    return [...events.values()].sort(byTime);
  }

  /** A fork in a folder of its own has its origin's changes there too. */
  async #readChanges({ id, cwd }: IndexedSession): Promise<PlacedEvent[]> {
    try {
      const { settings, changes } = (await readFileLog(this.#store, id)).histories.at();
      const isRemote = settings.at(-1)?.data.settings.ssh !== undefined;
      return isRemote ? [] : changes.map((event) => ({ event, workspace: cwd }));
    } catch (error) {
      if (!hasErrorCode(error, 'damaged_log')) throw error;
      this.warnings.push(error.message);
      return [];
    }
  }
}

export function byTime({ event: a }: PlacedEvent, { event: b }: PlacedEvent): number {
  return Date.parse(a.time) - Date.parse(b.time) || a.seq - b.seq;
}
