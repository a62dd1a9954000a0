import type { ReadableLogs } from '../../core/log/plugin-codecs.js';
import { foldLog } from '../../core/log/read-log.js';
import type { Call } from '../../events/content.js';
import { LOAD_DEFERRED, meantCallsOf } from '../../events/deferred-call.js';
import type { ChangeAuthor, FileChange } from '../../events/vocabulary/files.js';
import type { Data, Event, EventOf } from '../../events/vocabulary.js';
import { type ChangeEvent, type FileHistory, FileHistoryReader } from '../../projections/questions/file-history.js';
import type { State } from '../../projections/session/state.js';
import { pluginId } from '../sources.js';

/** These plugins are left out of a replay's tools. They would ask a model or the user, wait, or load the log's code. */
export const PLUGINS_LEFT_OUT = ['delegation', 'teams', 'creator', 'tool-ask_user', 'tool-schedule'];

/** A call of the model's that is to run again. */
export interface RecordedCall {
  type: 'call';
  time: string;
  session: string;
  /** The request whose reply has the call. */
  request: number;
  configured: Data<'session/configured'>;
  call: Call;
  result: EventOf<'tool/result'>;
  /** The changes that this call alone made. */
  changes: FileChange[];
}

/** Changes that no call will make again, such as the user's own. They are made from the log. */
interface GivenChanges {
  type: 'given';
  time: string;
  changes: FileChange[];
}

/** What a session and its descendants did in their workspace. */
export interface RecordedWork {
  /** In the order in which they ended. */
  steps: (RecordedCall | GivenChanges)[];
  history: FileHistory;
  /** Whether the log names every file that changed. */
  hasAllChanges: boolean;
  /** The last call that had a part in changing each path. */
  lastAuthors: Map<string, RecordedCall>;
  /** The tools that ran in the recording, and do not run again. */
  skippedTools: string[];
}

/** Reads the calls of a session and its descendants. Those of `skipTools` are left out. */
export async function readRecordedWork(
  logs: ReadableLogs,
  sessions: string[],
  skipTools: readonly string[] = [],
): Promise<RecordedWork> {
  const reader = new CallReader(skipTools);
  const histories = new FileHistoryReader();
  for (const session of sessions) {
    const isRoot = session === sessions[0];
    await foldLog(logs, session, {
      visit(event, state) {
        if (isRoot) histories.visit(event);
        // What a child inherits has been read with its parent.
        if (isRoot || event.session === session) reader.visit(event, state, session, isRoot);
      },
    });
  }

  const history = histories.at();
  const { given, lastAuthors } = attributeChanges(history.changes, (author) => reader.callOf(author));
  const steps = [...given, ...reader.calls].sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
  const hasGaps = history.unrecordedUpTo > 0 || history.stops.length > 0;
  const hasAllChanges = !hasGaps && history.baselines.every(({ data }) => !data.partial);
  return { steps, history, hasAllChanges, lastAuthors, skippedTools: [...reader.skippedTools] };
}

/** Gives each call its own changes. Those of a job, or of calls that overlapped, belong to no one moment. */
function attributeChanges(events: ChangeEvent[], callOf: (author: ChangeAuthor) => RecordedCall | undefined) {
  const given: GivenChanges[] = [];
  const lastAuthors = new Map<string, RecordedCall>();
  for (const { time, data } of events) {
    const { cause, changes } = data;
    const authors = cause.type === 'agent' ? cause.authors : [];
    const call = authors.map(callOf).find((one) => one !== undefined);
    if (!call) {
      given.push({ type: 'given', time, changes });
      continue;
    }

    for (const { path } of changes) lastAuthors.set(path, call);
    const isAlone = authors.every((author) => author.type !== 'job' && callOf(author) === call);
    if (isAlone) call.changes.push(...changes);
  }
  return { given, lastAuthors };
}

/** A call of a reply, until its result is read. */
interface PendingCall {
  call: Call;
  request: number;
  /** Set if the call, or one that its code made, cannot run again. */
  isSkipped?: boolean;
  recorded?: RecordedCall;
}

class CallReader {
  readonly calls: RecordedCall[] = [];
  readonly skippedTools = new Set<string>();
  readonly #skipTools: readonly string[];
  /** By session and id. A call that code has made leads to the model's call of that code. */
  readonly #pending = new Map<string, PendingCall>();

  constructor(skipTools: readonly string[]) {
    this.#skipTools = [...skipTools, LOAD_DEFERRED];
  }

  callOf({ session, call }: ChangeAuthor): RecordedCall | undefined {
    return this.#pending.get(`${session} ${call}`)?.recorded;
  }

  visit(event: Event, { headers }: State, session: string, isRoot: boolean): void {
    const keyOf = (id: string | undefined) => `${event.session} ${id}`;
    if (event.type === 'assistant/message') {
      const { request, content } = event.data;
      for (const call of meantCallsOf(content)) {
        this.#pending.set(keyOf(call.id), { call, request, isSkipped: this.#skipTools.includes(call.name) });
      }
    } else if (event.type === 'repair/unquoted') {
      const pending = this.#pending.get(keyOf(event.data.call));
      if (pending) pending.call = { ...pending.call, arguments: event.data.arguments };
    } else if (event.type === 'call/made') {
      this.#addNestedCall(keyOf(event.data.id), event.data.name, this.#pending.get(keyOf(event.data.parent)));
    } else if (event.type === 'tool/result' && headers.configured) {
      const configured = headers.configured.data;
      // An isolated child's work reaches the workspace as a merge.
      const isElsewhere = !isRoot && configured.settings.copyOf !== undefined;
      this.#addResult(event, this.#pending.get(keyOf(event.data.call)), { session, configured }, isElsewhere);
    }
  }

  #addNestedCall(key: string, tool: string, parent: PendingCall | undefined): void {
    if (!parent) return;
    parent.isSkipped ||= this.#skipTools.includes(tool);
    this.#pending.set(key, parent);
  }

  #addResult(
    result: EventOf<'tool/result'>,
    pending: PendingCall | undefined,
    place: Pick<RecordedCall, 'session' | 'configured'>,
    isElsewhere: boolean,
  ): void {
    // What was refused in the recording must not run now, whatever today's rules say.
    if (!pending || result.data.outcome === 'refused') return;
    const { call, request } = pending;
    pending.isSkipped ||= isElsewhere || PLUGINS_LEFT_OUT.includes(pluginId(result.source));
    if (result.data.call !== call.id) return;

    if (pending.isSkipped || result.data.outcome === 'interrupted') {
      this.skippedTools.add(isElsewhere ? `${call.name} in an isolated child` : call.name);
      return;
    }
    pending.recorded = { type: 'call', time: result.time, ...place, request, call, result, changes: [] };
    this.calls.push(pending.recorded);
  }
}
