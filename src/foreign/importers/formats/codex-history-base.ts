import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { asCount, asObject, asString, type JsonObject } from '../../../events/fields.js';
import type { ImportContext } from '../../../seams/importer.js';

const LOG_FOLDERS = ['sessions', 'archived_sessions'];

/**
 * Yields the records that come before a log. A fork, or a thread that was reverted, does not copy them. Its
 * `history_base` names the log that has them and where to stop, and that log may have a base too.
 */
export async function* readInheritedRecords(
  path: string,
  historyBase: unknown,
  context: ImportContext,
  laterLogs = [path],
): AsyncGenerator<JsonObject> {
  if (!historyBase) return;
  const { thread_id, end_ordinal_exclusive } = asObject(historyBase);
  const basePath = await findLog(path, asString(thread_id));
  if (!basePath || laterLogs.includes(basePath)) {
    context.skip('that points to earlier history in a log that was not found', asString(thread_id));
    return;
  }

  const end = asCount(end_ordinal_exclusive) ?? 0;
  let isFirst = true;
  for await (const record of context.records(basePath)) {
    const earlierBase = isFirst && asObject(record.payload).history_base;
    if (earlierBase) yield* readInheritedRecords(basePath, earlierBase, context, [...laterLogs, basePath]);
    isFirst = false;
    if (Number(record.ordinal) >= end) return;
    yield record;
  }
}

/** Looks for a log by the id at the end of its name. */
async function findLog(nearPath: string, id: string): Promise<string | undefined> {
  const isWanted = (name: string) => name.replace(/\.zst$/, '').endsWith(`${id}.jsonl`);
  const home = findHome(nearPath);
  const folders = home ? LOG_FOLDERS.map((name) => join(home, name)) : [dirname(nearPath)];
  for (const folder of id ? folders : []) {
    const names = await readdir(folder, { recursive: Boolean(home) }).catch(() => []);
    const name = names.find(isWanted);
    if (name) return join(folder, name);
  }
  return undefined;
}

function findHome(path: string): string | undefined {
  const parent = dirname(path);
  if (LOG_FOLDERS.includes(basename(path))) return parent;
  return parent === path ? undefined : findHome(parent);
}
