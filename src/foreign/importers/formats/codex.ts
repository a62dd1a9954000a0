import { basename } from 'node:path';
import { asObject, asString, type JsonObject } from '../../../events/fields.js';
import type { ForeignItem, ImportContext, Importer } from '../../../seams/importer.js';
import { readFirstRecord, readTime } from '../reading/record-fields.js';
import { readInheritedRecords } from './codex-history-base.js';
import { CodexReader } from './codex-reader.js';

/** After a revert, a thread goes on in a new log. Its name has the thread's id, and then an id of its own. */
const LATER_LOG_NAME = /^rollout-.*(_[\da-f-]{36})\.jsonl/;

/** Imports Codex's logs. A log holds items of the Responses API, among events of Codex's own. */
export const codex: Importer = {
  name: 'codex',
  title: 'Codex',
  async findSessions(file) {
    const { type, payload, timestamp } = await readFirstRecord(file);
    const meta = asObject(payload);
    if (type !== 'session_meta' || typeof meta.id !== 'string') return undefined;

    const spawn = asObject(asObject(asObject(meta.source).subagent).thread_spawn);
    const session = {
      id: meta.id + laterLogSuffix(file.path, meta, timestamp),
      parent: asString(meta.parent_thread_id ?? spawn.parent_thread_id) || undefined,
      cwd: asString(meta.cwd),
      time: readTime(timestamp),
      inheritedItems: inheritedItemsOf(file.path, meta.history_base),
      items: readItems,
    };
    return [session];
  },
};

/** Tells a thread's later log from its first, since each is a session of its own. */
function laterLogSuffix(path: string, meta: JsonObject, timestamp: unknown): string {
  const suffix = basename(path).match(LATER_LOG_NAME)?.[1];
  return suffix ?? (asObject(meta.history_base).thread_id === meta.id ? `_${asString(timestamp)}` : '');
}

async function* readItems({ records, skip }: ImportContext): AsyncGenerator<ForeignItem> {
  const reader = new CodexReader(skip);
  for await (const record of records()) for (const item of reader.read(record)) yield item;
  yield* reader.finish();
}

/** All sessions are found before the first is read, so this must not hold on to the file's large first record. */
function inheritedItemsOf(path: string, historyBase: unknown) {
  return (context: ImportContext) => readInheritedItems(path, historyBase, context);
}

/** Yields the history that a log starts with. What is wrong with a record is reported when its own log is imported. */
async function* readInheritedItems(
  path: string,
  historyBase: unknown,
  context: ImportContext,
): AsyncGenerator<ForeignItem> {
  const reader = new CodexReader(() => {});
  let items: ForeignItem[] = [];
  for await (const record of readInheritedRecords(path, historyBase, context)) {
    for (const item of reader.read(record)) {
      if (item.type === 'summary') items = items.filter(({ type }) => type === 'setup');
      items.push(item);
    }
  }
  yield* [...items, ...reader.closeReply()];
}
