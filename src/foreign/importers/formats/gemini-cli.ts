import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { asString, type JsonObject } from '../../../events/fields.js';
import type { ForeignFile, ForeignItem, ForeignSession, ImportContext, Importer } from '../../../seams/importer.js';
import { readJsonFile, UNREADABLE_JSON } from '../reading/json-file.js';
import { readFirstRecord, readTime } from '../reading/record-fields.js';
import { GeminiCliReader } from './gemini-cli-reader.js';

/** Older versions keep a session as one JSON object over many lines. */
const WHOLE_SESSION_HEAD = /^\s*\{\s*"sessionId":\s*"[^"]*",\s*"projectHash":/;

/** The name of a main session's log ends with the start of the session's id. */
const LOG_NAME = /^session-.*-([^-]{8})\.jsonl?$/;

/** Imports the logs of Gemini CLI. A log is a header and then messages, each written again whenever it changes. */
export const geminiCli: Importer = {
  name: 'gemini-cli',
  title: 'Gemini CLI',
  // A plugin that reads these logs is asked first, so that its sessions keep their ids.
  order: 2,
  async findSessions(file) {
    const first = await readFirstRecord(file);
    const isInLines = isHeader(first);
    if (!isInLines && !WHOLE_SESSION_HEAD.test(file.head)) return undefined;
    // A session that is resumed is copied to a log in lines, and goes on there.
    if (file.path.endsWith('.json') && existsSync(`${file.path}l`)) return [];

    const header = isInLines ? first : await readJsonFile(file);
    if (!isHeader(header)) {
      file.reportDamage(`it begins like a session of Gemini CLI, but ${UNREADABLE_JSON}.`);
      return [];
    }

    const items = (context: ImportContext) => readItems(isInLines ? context.records() : rereadWhole(file), context);
    return [{ ...(await describeSession(file.path, header)), items }];
  },
};

const isHeader = ({ sessionId, projectHash }: JsonObject) =>
  typeof sessionId === 'string' && typeof projectHash === 'string';

/** The file is read again, so that an import does not hold all sessions in memory. */
async function* rereadWhole(file: ForeignFile): AsyncGenerator<JsonObject> {
  yield await readJsonFile(file);
}

/** A project's folder has `chats`, and in that a folder for the subagents of each session. */
async function describeSession(path: string, header: JsonObject): Promise<Omit<ForeignSession, 'items'>> {
  const id = asString(header.sessionId);
  const folder = dirname(path);
  const isInParentsFolder = header.kind === 'subagent' && basename(dirname(folder)) === 'chats';
  const projectFolder = dirname(isInParentsFolder ? dirname(folder) : folder);
  const projectRoot = await readFile(join(projectFolder, '.project_root'), 'utf8').catch(() => '');

  return {
    id: (await hasEarlierLog(path)) ? `${id} ${asString(header.startTime)}` : id,
    parent: isInParentsFolder ? basename(folder) : undefined,
    cwd: projectRoot.trim(),
    time: readTime(header.startTime),
    relatedFolder: /^[\w-]+$/.test(id) ? join(folder, id) : undefined,
  };
}

/** Some versions start a second log under the same id. */
async function hasEarlierLog(path: string): Promise<boolean> {
  const name = basename(path);
  const shortId = name.match(LOG_NAME)?.[1];
  if (!shortId) return false;

  const isEarlier = (other: string) => other < name && `${other}l` !== name && other.match(LOG_NAME)?.[1] === shortId;
  return (await readdir(dirname(path))).some(isEarlier);
}

async function* readItems(records: AsyncIterable<JsonObject>, { skip }: ImportContext): AsyncGenerator<ForeignItem> {
  const reader = new GeminiCliReader(skip);
  for await (const record of records) yield* reader.read(record);
  yield* reader.finish();
}
