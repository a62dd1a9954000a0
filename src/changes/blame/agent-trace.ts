import { randomUUID } from 'node:crypto';
import { dirname, relative } from 'node:path';
import { indexedSessions } from '../../core/log/catalog.js';
import { foldLog } from '../../core/log/read-log.js';
import { hasErrorCode } from '../../events/errors.js';
import { qualifiedModel } from '../../events/vocabulary.js';
import { isWithin } from '../../platform/files/path-ancestry.js';
import { readVersion } from '../../platform/version.js';
import { findRepository } from '../../providers/world/sandbox/git/repository.js';
import type { Store } from '../../seams/store.js';
import type { Blame, BlamedLine } from './blame.js';

const SPECIFICATION = '0.1.0';
const MAX_MODEL_ID = 250;

/** A record in the Agent Trace format, which https://agent-trace.dev describes. */
export interface AgentTrace {
  version: string;
  id: string;
  timestamp: string;
  tool: { name: string; version: string };
  files: { path: string; conversations: Conversation[] }[];
}

/** The lines that one request has led to. */
interface Conversation {
  url: string;
  contributor: { type: 'ai'; model_id?: string };
  ranges: { start_line: number; end_line: number }[];
}

/** Puts a blame as a trace. That names no revision, because the lines are those of the file on the disk. */
export async function toAgentTrace(store: Store, { path, lines }: Blame): Promise<AgentTrace> {
  const sessions = [...new Set(lines.flatMap(({ session }) => session ?? []))];
  const models = new Map<string, string>();
  for (const session of sessions) await addModels(models, store, session);

  const conversations = new Map<string, Conversation>();
  for (const line of lines.filter(({ session }) => session !== null)) {
    const url = urlOf(line);
    const contributor = { type: 'ai', model_id: models.get(url) } as const;
    const conversation = conversations.get(url) ?? { url, contributor, ranges: [] };
    conversations.set(url, conversation);
    addLine(conversation.ranges, line.line);
  }

  const file = {
    path: relative(await projectOf(store, path, sessions), path),
    conversations: [...conversations.values()],
  };
  return {
    version: SPECIFICATION,
    id: randomUUID(),
    timestamp: new Date().toISOString(),
    tool: { name: 'verbatim', version: readVersion() },
    files: [file],
  };
}

function urlOf({ session, request }: Pick<BlamedLine, 'session' | 'request'>): string {
  return `verbatim://sessions/${session}${request === null ? '' : `/requests/${request}`}`;
}

function addLine(ranges: Conversation['ranges'], line: number): void {
  const last = ranges.at(-1);
  if (last?.end_line === line - 1) last.end_line = line;
  else ranges.push({ start_line: line, end_line: line });
}

/** Notes the model of each of a session's requests, by the request's URL. */
async function addModels(models: Map<string, string>, store: Store, session: string): Promise<void> {
  const byHeader = new Map<number, string>();
  try {
    await foldLog(store, session, {
      visit({ type, seq, data }) {
        if (type === 'request/header') byHeader.set(seq, qualifiedModel(data.route).slice(0, MAX_MODEL_ID));
        if (type !== 'request/sent') return;
        const model = byHeader.get(data.header);
        if (model) models.set(urlOf({ session, request: data.n }), model);
      },
    });
  } catch (error) {
    // The format lets the model be unknown.
    if (!hasErrorCode(error, 'damaged_log')) throw error;
  }
}

/** The format wants a path from the repository's top. Outside a repository, a workspace stands for that. */
async function projectOf(store: Store, file: string, sessions: string[]): Promise<string> {
  const repository = findRepository(dirname(file));
  if (repository) return repository.root;

  const around = (await indexedSessions(store)).filter(({ cwd }) => isWithin(file, cwd));
  // In a fork's folder, the writers may all have worked elsewhere.
  const session = around.find(({ id }) => sessions.includes(id)) ?? around[0];
  return session?.cwd ?? dirname(file);
}
