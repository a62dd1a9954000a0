import type { Codec } from '../../codecs/codec.js';
import type { Event } from '../../events/vocabulary.js';
import { type Approvals, emptyApprovals, evolveApprovals } from './approvals.js';
import { type CompactionFailure, evolveCompactionFailure } from './compaction-failure.js';
import { type Conduct, emptyConduct, evolveConduct } from './conduct.js';
import { type Decisions, evolveDecisions } from './decisions.js';
import { emptyRecordedFiles, evolveRecordedFiles, type RecordedFiles } from './files.js';
import { emptyHeaders, evolveHeaders, type Headers } from './header.js';
import { emptyHistory, evolveHistory, type History } from './history.js';
import { emptyHostAnswers, evolveHostAnswers, type HostAnswers } from './host-answers.js';
import { emptyInbox, evolveInbox, type Inbox, wantsTurn } from './inbox.js';
import { emptyRequests, evolveRequests, type Requests } from './requests.js';
import { evolveSeenFiles, type SeenFiles } from './seen-files.js';
import { evolveShellCommands, type ShellCommands } from './shell-commands.js';
import { EMPTY_SUMMARY, evolveSummary, type Summary, withWaiting } from './summary.js';
import { evolveTurn, type TurnState } from './turn.js';
import { waitingQuestions } from './waiting.js';

/** Everything a session needs to go on, and to rebuild its next request. */
export interface State {
  /** The session that wrote the last event. Before a fork's own first event, that is its origin. */
  session: string;
  seq: number;
  history: History;
  headers: Headers;
  inbox: Inbox;
  approvals: Approvals;
  hostAnswers: HostAnswers;
  decisions: Decisions;
  shellCommands: ShellCommands;
  requests: Requests;
  turn: TurnState | undefined;
  conduct: Conduct;
  seenFiles: SeenFiles;
  files: RecordedFiles;
  summary: Summary;
  compactionFailure?: CompactionFailure;
  /** The plugins' codecs that the log's reader has found for its headers. No event changes this. */
  pluginCodecs?: readonly Codec[];
}

/** The state before any event. */
export const emptyState = (): State => ({
  session: '',
  seq: 0,
  history: emptyHistory(),
  headers: emptyHeaders(),
  inbox: emptyInbox(),
  approvals: emptyApprovals(),
  hostAnswers: emptyHostAnswers(),
  decisions: [],
  shellCommands: new Set(),
  requests: emptyRequests(),
  turn: undefined,
  conduct: emptyConduct(),
  seenFiles: new Map(),
  files: emptyRecordedFiles(),
  summary: EMPTY_SUMMARY,
});

/** Folds one event in, in place, so that a step costs the same however long the session is. */
export function evolve(state: State, event: Event): void {
  // These four read the folds below as they were before the event.
  evolveApprovals(state.approvals, event, state.turn);
  evolveHistory(state.history, event, state);
  // Nothing repairs another program's model, and the first input to a fork starts the conduct anew.
  if (!state.summary.foreign) evolveConduct(state.conduct, event, state);
  state.turn = evolveTurn(state.turn, event, state.requests);

  evolveInbox(state.inbox, event);
  evolveHostAnswers(state.hostAnswers, event);
  evolveDecisions(state.decisions, event);
  evolveShellCommands(state.shellCommands, event);
  evolveHeaders(state.headers, event);
  evolveRequests(state.requests, event, state.headers);
  evolveSeenFiles(state.seenFiles, event);
  evolveRecordedFiles(state.files, event);
  state.compactionFailure = evolveCompactionFailure(state.compactionFailure, event);

  // The summary reads the turn and the inbox as they are after the event.
  const isBusy = () => state.turn !== undefined || wantsTurn(state.inbox);
  state.summary = evolveSummary(state.summary, event, isBusy);
  state.summary = withWaiting(state.summary, state.approvals.pending.size > 0 && waitingQuestions(state).length > 0);

  state.session = event.session;
  state.seq = event.seq;
}
