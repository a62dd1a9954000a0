import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { Kysely } from 'kysely';
import { messageOf, VerbatimError } from '../../../events/errors.js';
import { asString, type JsonObject } from '../../../events/fields.js';
import { parseObject } from '../../../events/json.js';
import { sqliteDialect } from '../../../providers/store/sqlite/sqlite-dialect.js';
import type { ForeignSession, ImportContext } from '../../../seams/importer.js';
import { readTime, unparsable } from '../reading/record-fields.js';
import { type OpenCodeMessage, readMessages } from './opencode-messages.js';

interface Tables {
  session: { id: string; parent_id: string | null; directory: string; time_created: number };
  message: { id: string; session_id: string; time_created: number; data: string };
  part: { id: string; message_id: string; data: string };
}

const TABLE_NAMES = ['session', 'message', 'part'];

/** Returns every session in OpenCode's one database, or none if the database is another program's. */
export async function findDatabaseSessions(path: string): Promise<ForeignSession[]> {
  const rows = await selectSessions(path);
  // SQLite lets a column hold a value of any type.
  return rows.map(({ id, parent_id, directory, time_created }) => ({
    id: String(id),
    parent: asString(parent_id) || undefined,
    cwd: asString(directory),
    time: readTime(time_created),
    items: ({ skip }) => readMessages(selectMessages(path, id, skip), skip),
  }));
}

async function selectSessions(path: string): Promise<Tables['session'][]> {
  const db = openReadOnly(path);
  try {
    const tables = await db.introspection.getTables();
    const isOpenCode = TABLE_NAMES.every((name) => tables.some((table) => table.name === name));
    if (!isOpenCode) return [];

    const columns = ['id', 'parent_id', 'directory', 'time_created'] as const;
    return await db.selectFrom('session').select(columns).orderBy('time_created').execute();
  } catch (error) {
    throw unreadableDatabase(error);
  } finally {
    await db.destroy();
  }
}

/** Messages are fetched one at a time, so that a session is never in memory all at once. */
async function* selectMessages(
  path: string,
  session: string,
  skip: ImportContext['skip'],
): AsyncGenerator<OpenCodeMessage> {
  const db = openReadOnly(path);
  try {
    const messages = db.selectFrom('message');
    const ids = await messages
      .select('id')
      .where('session_id', '=', session)
      .orderBy('time_created')
      .orderBy('id')
      .execute();
    for (const { id } of ids) {
      const [info] = parseRows(await messages.select('data').where('id', '=', id).execute(), skip);
      if (!info) continue;
      const partRows = await db.selectFrom('part').select('data').where('message_id', '=', id).orderBy('id').execute();
      yield { info, parts: parseRows(partRows, skip) };
    }
  } catch (error) {
    throw unreadableDatabase(error);
  } finally {
    await db.destroy();
  }
}

function parseRows(rows: { data: string }[], skip: ImportContext['skip']): JsonObject[] {
  const records: JsonObject[] = [];
  for (const { data } of rows) {
    const text = String(data);
    const record = parseObject(text);
    if (record) records.push(record);
    else skip(unparsable(text));
  }
  return records;
}

/** A database without a write-ahead log is not in use. It is opened as immutable, so that no file appears beside it. */
function openReadOnly(path: string): Kysely<Tables> {
  const mode = existsSync(`${path}-wal`) ? 'mode=ro' : 'immutable=1';
  return new Kysely<Tables>({ dialect: sqliteDialect(`${pathToFileURL(path)}?${mode}`) });
}

/** The dialect's own error would blame Verbatim's store, so this one reports its cause. */
function unreadableDatabase(error: unknown): VerbatimError {
  const cause = error instanceof Error ? (error.cause ?? error) : error;
  return new VerbatimError('bad_export', `OpenCode's database cannot be read: ${messageOf(cause)}`);
}
