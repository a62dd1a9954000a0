import { expect } from 'vitest';
import { generateHomes } from './homes/generate.js';
import { query as queryPostgres } from './postgres.js';
import { scratch } from './scratch.js';
import { execute, query } from './sql.js';
import { isUrl } from './stores.js';

const TABLES = ['figure_totals', 'figure_requests', 'figure_keys'];

/** Nine logs, among which are a branch of Claude Code's and a fork of Codex's. */
export const branchedHomes = () => generateHomes(scratch(), { megabytes: 0.5, maxTurns: 2, days: 9, seed: 6 });

/** The same store, as a plugin would provide it that knows of no figure table. */
export function withoutFigures(store) {
  return new Proxy(store, {
    get(target, name) {
      const member = name === 'figures' ? undefined : target[name];
      return typeof member === 'function' ? member.bind(target) : member;
    },
  });
}

/** Does some work, and then puts the figures back as they were. So does a release that does not know their tables. */
export async function asEarlierRelease(place, work) {
  const run = (script) =>
    isUrl(place) ? queryPostgres(place, `set search_path = verbatim; ${script}`) : execute(place, script);
  const forEachTable = (statement) => run(TABLES.map(statement).join('; '));
  if (!(await hasFigures(place))) return work();

  await forEachTable((table) => `create table kept_${table} as select * from ${table}`);
  await work();
  await forEachTable(
    (table) => `delete from ${table}; insert into ${table} select * from kept_${table}; drop table kept_${table}`,
  );
}

/** Whether a store has the figure tables. */
export async function hasFigures(place) {
  const rows = isUrl(place)
    ? await queryPostgres(place, "select 1 from pg_tables where tablename = 'figure_totals'")
    : await query(place, "select 1 from sqlite_master where name = 'figure_totals'");
  return rows.length > 0;
}

/** Compares two reports, in which dollars may have been added in another order. */
export function expectSameSums(actual, expected) {
  const allowingForRounding = (_key, value) => (typeof value === 'number' ? expect.closeTo(value, 8) : value);
  expect(actual).toEqual(JSON.parse(JSON.stringify(expected), allowingForRounding));
}
