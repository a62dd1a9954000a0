/** A path, prepared for many searches. */
interface Entry {
  path: string;
  lowered: string;
  /** Where the file's own name starts. */
  nameStart: number;
}

/** The ways in which a path can match, best first. */
const MATCHES: ((entry: Entry, query: string) => boolean)[] = [
  ({ lowered, nameStart }, query) => lowered.startsWith(query, nameStart),
  ({ lowered, nameStart }, query) => lowered.includes(query, nameStart),
  ({ lowered }, query) => lowered.includes(query),
  ({ lowered, nameStart }, query) => holdsInOrder(lowered, query, nameStart),
  () => true,
];

/** Finds paths from a few of their letters, as `srvrt` finds `server/routes.ts`. */
export class PathSearch {
  /** The shortest path comes first, so that a search needs no sorting. */
  readonly #entries: Entry[];

  constructor(paths: string[]) {
    this.#entries = paths.map(toEntry).sort((a, b) => a.path.length - b.path.length);
  }

  /** Gives the best paths that hold the query's characters in order, in any case. */
  find(typed: string, limit = 50): string[] {
    const query = fold(typed).replace(/^\.\//, '');
    const ranks = MATCHES.map((): string[] => []);

    for (const entry of this.#entries) {
      if (!holdsInOrder(entry.lowered, query, 0)) continue;
      const rank = ranks[MATCHES.findIndex((matches) => matches(entry, query))];
      if (rank && rank.length < limit) rank.push(entry.path);
      if (ranks[0]?.length === limit) break;
    }
    return ranks.flat().slice(0, limit);
  }
}

const fold = (text: string) => text.normalize().toLowerCase();

function toEntry(path: string): Entry {
  const lowered = fold(path);
  return { path, lowered, nameStart: lowered.lastIndexOf('/') + 1 };
}

function holdsInOrder(text: string, query: string, from: number): boolean {
  let position = from;
  for (const character of query) {
    position = text.indexOf(character, position) + 1;
    if (position === 0) return false;
  }
  return true;
}
