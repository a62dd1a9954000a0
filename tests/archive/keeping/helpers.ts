import { setTimeout } from 'node:timers/promises';
import { cast } from '../../support/cast.js';
import { query as queryPostgres } from '../../support/postgres.js';
import { calling } from '../../support/responses.js';
import { query as querySqlite } from '../../support/sql.js';
import { isUrl, placesFor } from '../../support/stores.js';

/** A call whose output takes about a megabyte in the store. */
export const noise = calling('bash', { command: 'head -c 900000 /dev/urandom | base64' });

/** A cast of scripted agents on a store of either kind, with a runtime. */
export async function castOn(kind, test, parts = {}, files = {}) {
  const placeIn = await placesFor(kind, test);
  const it = await cast(parts, files);
  const place = await placeIn(it.home);
  if (isUrl(place)) it.env.VERBATIM_STORE = place;

  const runtime = await it.boot({ config: { bundles: ['schedule'] } });
  const rows = (text) =>
    isUrl(place)
      ? queryPostgres(place, text.replaceAll('$.', 'verbatim.'))
      : querySqlite(place, text.replaceAll('$.', ''));
  return {
    ...it,
    place,
    runtime,
    /** Runs SQL, in which a table's name follows `$.`. */
    rows,
    count: async (table) => Number((await rows(`select count(*) as n from $.${table}`))[0].n),
    say: async (prompt, options = {}) => (await runtime.run(prompt, { ...it.settings, ...options })).session,
    ids: async () => (await runtime.sessions()).map(({ id }) => id).sort(),
  };
}

/** Gives a time that is after all that has happened, and before all that will. */
export async function mark() {
  await setTimeout(2);
  const time = new Date();
  await setTimeout(2);
  return time;
}
