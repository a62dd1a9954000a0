import { loadExport } from '../../../archive/exports/export-file.js';
import { findSession, indexedSessions, listFamily } from '../../../core/log/catalog.js';
import { VerbatimError } from '../../../events/errors.js';
import type { Data } from '../../../events/vocabulary.js';
import type { LogSource, Store } from '../../../seams/store.js';
import { RecordedConversation } from './recorded-conversation.js';

/** The conversations that a replay answers from. */
export interface Recording {
  /** The sessions that the user has named, and their descendants. */
  named: RecordedConversation[];
  /** What else the same tap has recorded, such as a program's request for a title. */
  others: RecordedConversation[];
}

/** Where the sessions of one name are. */
interface Found {
  logs: LogSource;
  named: string[];
  others: string[];
}

/** Reads sessions or exports. A session that several names lead to is read once. */
export async function findRecording(store: Store, names: string[]): Promise<Recording> {
  const found = await Promise.all(names.map((name) => findByName(store, name)));
  const seen = new Set<string>();

  async function readAll(kind: keyof Recording): Promise<RecordedConversation[]> {
    const conversations: RecordedConversation[] = [];
    for (const { logs, [kind]: sessions } of found) {
      for (const session of sessions.filter((id) => !seen.has(id))) {
        seen.add(session);
        await assertTapped(logs, session);
        conversations.push(await RecordedConversation.read(logs, session));
      }
    }
    return conversations;
  }
  return { named: await readAll('named'), others: await readAll('others') };
}

/** No session id has a dot or a slash, so a name with one is the path of an export. */
async function findByName(store: Store, name: string): Promise<Found> {
  if (/[./\\]/.test(name)) {
    const exported = await loadExport(name);
    return { logs: exported, named: exported.sessions, others: [] };
  }
  const session = await findSession(store, name);
  return { logs: store, named: await listFamily(store, session), others: await recordedTogether(store, session) };
}

async function assertTapped(logs: LogSource, session: string): Promise<void> {
  const { foreign, experiment } = await readCreation(logs, session);
  if (foreign?.tool === 'tap') return;
  if (experiment) throw new VerbatimError('usage', `Session ${session} holds an experiment, which has no replay.`);

  const advice = foreign ? 'An imported log holds no requests.' : `"verbatim replay ${session}" replays it.`;
  throw new VerbatimError('usage', `Session ${session} was not recorded by the tap. ${advice}`);
}

/** Lists the sessions of the run of the tap that recorded this one. */
async function recordedTogether(store: Store, session: string): Promise<string[]> {
  const firstOfRun = async (id: string) => (await readCreation(store, id)).tappedWith ?? id;
  const first = await firstOfRun(session);

  const together: string[] = [];
  for (const { id, foreign } of await indexedSessions(store)) {
    if (foreign === 'tap' && (await firstOfRun(id)) === first) together.push(id);
  }
  return together;
}

async function readCreation(logs: LogSource, session: string): Promise<Partial<Data<'session/created'>>> {
  const [first] = await logs.read(session, 0, 1);
  return first ? JSON.parse(first.data) : {};
}
