import { asObject, asObjects, asString } from '../../../events/fields.js';
import type { ForeignFile, ForeignItem, ForeignSession, ImportContext, Importer } from '../../../seams/importer.js';
import { readJsonFile, UNREADABLE_JSON } from '../reading/json-file.js';
import { readTime } from '../reading/record-fields.js';
import { findDatabaseSessions } from './opencode-database.js';
import { readMessages } from './opencode-messages.js';

const SQLITE_HEADER = 'SQLite format 3\0';
const STARTS_LIKE_EXPORT = /^\s*\{\s*"(info|messages)"\s*:/;
/** Other JSON can start as an export does. With one of these too, a file that cannot be read is worth a report. */
const EXPORT_FIELDS = /"ses_|"directory"/;

/** Imports OpenCode's SQLite database, or what `opencode export` prints. */
export const opencode: Importer = {
  name: 'opencode',
  title: 'OpenCode',
  // An export is one large JSON object, which other importers should not try to read as lines.
  order: -1,
  async findSessions(file) {
    if (file.head.startsWith(SQLITE_HEADER)) return findDatabaseSessions(file.path);
    if (!STARTS_LIKE_EXPORT.test(file.head)) return undefined;

    const session = await findExportedSession(file);
    if (session) return [session];
    if (EXPORT_FIELDS.test(file.head)) {
      file.reportDamage(`it begins like an export of OpenCode, but ${UNREADABLE_JSON}.`);
    }
    return [];
  },
};

async function findExportedSession(file: ForeignFile): Promise<ForeignSession | undefined> {
  const { info, messages } = await readJsonFile(file);
  const { id, parentID, directory, time } = asObject(info);
  if (typeof id !== 'string' || !Array.isArray(messages)) return undefined;

  return {
    id,
    parent: asString(parentID) || undefined,
    cwd: asString(directory),
    time: readTime(asObject(time).created),
    items: (context) => readExportedItems(file, context),
  };
}

/** The export is read a second time here, so that a folder of exports is never in memory all at once. */
async function* readExportedItems(file: ForeignFile, { skip }: ImportContext): AsyncGenerator<ForeignItem> {
  const exported = await readJsonFile(file);
  const messages = asObjects(exported.messages).map(({ info, parts }) => ({
    info: asObject(info),
    parts: asObjects(parts),
  }));
  yield* readMessages(messages, skip);
}
