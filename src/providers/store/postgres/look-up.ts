import { type RawBuilder, sql } from 'kysely';
import type { ListFilter } from '../../../seams/store.js';

/**
 * Gives an expression for the start of the `cwd` in a summary, which is short enough for an index. The summary is not
 * parsed, because PostgreSQL refuses some JSON that a title may hold, such as \u0000.
 */
function workspaceIn(summary: RawBuilder<unknown>): RawBuilder<string> {
  return sql`substring(${summary} from '"cwd":"([^"]{0,250})')`;
}

/** The indexes by which a session is found without reading the others, by their names. */
export const LOOK_UP_INDEXES = {
  heads_time: sql`verbatim.heads (time desc, session)`,
  heads_seat: sql`verbatim.heads (seat) where seat <> ''`,
  sessions_root: sql`verbatim.sessions (root)`,
  sessions_parent: sql`verbatim.sessions (parent)`,
  sessions_workspace: sql`verbatim.sessions (${workspaceIn(sql`summary`)})`,
};

/** Gives a filter's hints as conditions that those indexes serve. */
export function indexedConditions({ ids, root, parents, cwd }: ListFilter): RawBuilder<boolean>[] {
  const conditions: RawBuilder<boolean>[] = [];
  if (ids) conditions.push(sql`session = any(${ids})`);
  if (root !== undefined) conditions.push(sql`root = ${root}`);
  if (parents) conditions.push(sql`parent = any(${parents})`);
  if (cwd !== undefined) {
    const wanted = sql`cast(${JSON.stringify({ cwd })} as text)`;
    conditions.push(sql`${workspaceIn(sql`summary`)} = ${workspaceIn(wanted)}`);
  }
  return conditions;
}
