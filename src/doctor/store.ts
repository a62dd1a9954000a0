import { existsSync, statSync } from 'node:fs';
import { listSessions } from '../core/log/catalog.js';
import { mebibytes } from '../events/texts.js';
import { displayUrl } from '../providers/store/postgres/connection.js';
import { openPostgres } from '../providers/store/postgres/open.js';
import { openSqlite } from '../providers/store/sqlite/open.js';
import type { Store } from '../seams/store.js';
import type { Finding } from './check.js';

/** The bits of a file's mode that give rights to anyone but its owner. */
const GROUP_AND_OTHERS = 0o077;

/** Checks that the PostgreSQL store can be reached, and that its sessions can be listed. */
export async function checkPostgres(url: string): Promise<Finding> {
  const store = await openPostgres(url);
  try {
    const sessions = await surveySessions(store);
    if (sessions.damage) return { status: 'failed', detail: sessions.damage };
    return { status: 'ok', detail: `${displayUrl(url)}: ${sessions.count}.` };
  } finally {
    await store.close();
  }
}

/** Checks that the SQLite file, if there is one, is writable, intact and private. */
export async function checkSqlite(path: string): Promise<Finding> {
  if (!existsSync(path)) return { status: 'absent', detail: `${path} will be made by the first run.` };

  const store = await openSqlite(path);
  try {
    const fileFault = store.readOnly ?? (await store.damage());
    if (fileFault) return { status: 'failed', detail: fileFault };
    const sessions = await surveySessions(store);
    if (sessions.damage) return { status: 'failed', detail: sessions.damage };

    const { size, mode } = statSync(path);
    const detail = `${path}: ${sessions.count}, ${mebibytes(size)}.`;
    const isPrivate = (mode & GROUP_AND_OTHERS) === 0;
    if (isPrivate) return { status: 'ok', detail };
    return { status: 'warning', detail: `${detail} Others can open it; run chmod 600 on it.` };
  } finally {
    await store.close();
  }
}

/** Returns the number of sessions in words, and what is wrong with the first damaged one. */
async function surveySessions(store: Store): Promise<{ count: string; damage: string | undefined }> {
  const sessions = await listSessions(store);
  return {
    count: sessions.length === 1 ? '1 session' : `${sessions.length} sessions`,
    damage: sessions.find((session) => session.damage)?.damage,
  };
}
