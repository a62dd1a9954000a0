/** A path, prepared for many searches. */
interface Entry {
  path: string;
  lowered: string;
  /** Where the name of the file or the folder starts. */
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

/** Adds the folders that hold these files, each with a slash at its end. */
export function withFolders(files: string[]): string[] {
  const folders = new Set<string>();
  for (const file of files) {
    let folder = parentOf(file);
    while (folder && !folders.has(folder)) {
      folders.add(folder);
      folder = parentOf(folder);
    }
  }
  return [...files, ...folders];
}

const parentOf = (path: string) => path.slice(0, path.slice(0, -1).lastIndexOf('/') + 1);

const fold = (text: string) => text.normalize().toLowerCase();

function toEntry(path: string): Entry {
  const lowered = fold(path);
  return { path, lowered, nameStart: parentOf(lowered).length };
}

function holdsInOrder(text: string, query: string, from: number): boolean {
  let position = from;
  for (const character of query) {
    position = text.indexOf(character, position) + 1;
    if (position === 0) return false;
  }
  return true;
}
