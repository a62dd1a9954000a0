import type { Archive } from '../../src/runtime/archive.js';

/** A session as the list has it, with the place of a hit if it was searched for. */
export type ListedSession = Awaited<ReturnType<Archive['sessions']>>[number];

/** Sessions by their heading, in the order of each group's newest. */
type Groups = Map<string, ListedSession[]>;

const DAY_MS = 24 * 60 * 60 * 1000;
const DAYS_IN_WEEK = 7;
const MONTH = new Intl.DateTimeFormat('en', { month: 'long', year: 'numeric' });

/** The workspaces of the store's root sessions. */
export class Projects {
  /** The one that was worked in last comes first. */
  readonly folders: string[];
  readonly #sessions: Map<string, ListedSession>;
  readonly #byLastPart: Map<string, string[]>;

  constructor(sessions: ListedSession[]) {
    this.#sessions = new Map(sessions.map((session) => [session.id, session]));
    this.folders = [...new Set(sessions.filter(({ parent }) => !parent).map(({ cwd }) => cwd))];
    this.#byLastPart = Map.groupBy(this.folders, lastPart);
  }

  has(folder: string): boolean {
    return this.folders.includes(folder);
  }

  /** An agent may work in a copy of the workspace, and still belongs to its root's project. */
  of(session: ListedSession): string {
    // The loop also visits the sessions that it adds, and a set ends a cycle in a damaged store.
    const lineage = new Set([session]);
    for (const { parent } of lineage) {
      const next = parent && this.#sessions.get(parent);
      if (next) lineage.add(next);
    }
    return [...lineage].at(-1)?.cwd ?? '';
  }

  /** The folder's own name, or its whole path if another project has the same name. */
  nameOf(folder: string): string {
    const name = lastPart(folder);
    const isShared = (this.#byLastPart.get(name)?.length ?? 0) > 1;
    return (isShared ? folder : name) || folder || 'No folder';
  }
}

const lastPart = (folder: string) => folder.split(/[/\\]/).at(-1) ?? '';

/** Groups sessions by their project. */
export const groupByProject = (sessions: ListedSession[], projects: Projects): Groups =>
  Map.groupBy(sessions, (session) => projects.nameOf(projects.of(session)));

/** Groups sessions by when they were last written, in the browser's days. */
export const groupByDay = (sessions: ListedSession[], now: Date): Groups =>
  Map.groupBy(sessions, ({ updatedAt }) => describeDay(new Date(updatedAt), now));

function describeDay(time: Date, now: Date): string {
  const daysAgo = Math.round((midnight(now) - midnight(time)) / DAY_MS);
  if (Number.isNaN(daysAgo)) return 'Undated';
  if (daysAgo <= 0) return 'Today';
  if (daysAgo === 1) return 'Yesterday';
  return daysAgo < DAYS_IN_WEEK ? 'Last 7 days' : MONTH.format(time);
}

const midnight = (time: Date) => new Date(time).setHours(0, 0, 0, 0);
