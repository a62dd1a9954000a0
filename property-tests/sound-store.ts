import { expect } from 'vitest';
import { readExport } from '../src/archive/exports/read-export.js';
import { openSqlite } from '../src/providers/store/sqlite/open.js';
import { createArchive } from '../src/runtime/archive.js';

export async function withEmptyStore(use) {
  const store = await openSqlite(':memory:');
  await use(
    createArchive(() => store),
    store,
  ).finally(() => store.close());
}

/** What was taken in verifies, can be asked every question, and can be exported and read back. */
export async function expectSound(archive, sessions) {
  for (const session of sessions) {
    const { ok, problems, requests } = await archive.verify(session);
    expect({ ok, problems }).toEqual({ ok: true, problems: [] });
    const last = requests.findLast((request) => request.session === session);
    if (last) await archive.diff(session, 1, last.n);
    await archive.why(session, 'o');
    await archive.cache(session);
    await archive.tree(session);
    await archive.export(session, { format: 'markdown' });
    await readExport('export', await archive.export(session));
  }
}
