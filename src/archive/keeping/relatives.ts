import type { Lineage } from '../remove.js';

/** Knows which sessions are linked, as parent and child, origin and fork, or members of a tree or of a tap's run. */
export class Relatives {
  readonly #known: Set<string>;
  readonly #links = new Map<string, string[]>();

  constructor(logs: Lineage[]) {
    this.#known = new Set(logs.map(({ id }) => id));
    for (const { id, parent, root, tappedWith, origin } of logs) {
      for (const other of [parent, root, tappedWith, origin?.session]) {
        if (!other) continue;
        this.#link(id, other);
        this.#link(other, id);
      }
    }
  }

  /** Gives a test of whether a session may be linked to any of these, through however many others. A new one may. */
  testFor(sessions: Iterable<string>): (session: string) => boolean {
    // The loop also visits the ids that it adds.
    const related = new Set(sessions);
    for (const id of related) {
      for (const other of this.#links.get(id) ?? []) related.add(other);
    }
    return (session) => related.has(session) || !this.#known.has(session);
  }

  #link(from: string, to: string): void {
    const links = this.#links.get(from) ?? [];
    links.push(to);
    this.#links.set(from, links);
  }
}
