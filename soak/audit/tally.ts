import { FAULTS } from '../../property-tests/play.js';
import { SPOILERS } from '../spoilers.js';
import { dataOf } from './events.js';

const some =
  (type, holds = () => true) =>
  (events) =>
    dataOf(events, type).some(holds);
const speaks = (id) => some('request/header', ({ codec }) => codec.id === id);
const noted = (fault) => some('repair/noted', (note) => note.fault === fault);

/** What a session can go through, and how its log shows that. */
const FEATURES = {
  chat: speaks('chat'),
  messages: speaks('messages'),
  responses: speaks('responses'),
  gemini: speaks('gemini'),
  'parallel calls': (events) => events.some(({ type }, n) => type === 'tool/started' && events[n + 1]?.type === type),
  retries: some('request/failed', ({ retryInMs }) => retryInMs !== undefined),
  steering: some('inbox/added', ({ kind }) => kind === 'steer'),
  compaction: some('history/compacted'),
  'empty replies': noted('empty_reply'),
  'missing calls': noted('missing_call'),
  'thought to the limit': noted('output_limit'),
  'calls as text': noted('call_as_text'),
  loops: noted('loop'),
  'quoted arguments': some('repair/unquoted'),
  children: some('session/created', ({ parent }) => parent),
  'interrupted requests': some('request/failed', ({ error }) => error.code === 'interrupted'),
  'interrupted calls': (events) =>
    !some('session/created', ({ origin }) => origin)(events) &&
    some('tool/result', ({ outcome }) => outcome === 'interrupted')(events),
  'file history in git': some('files/baseline', ({ commit }) => commit),
  'file history without git': some('files/baseline', ({ commit, listing }) => !commit && listing),
};

export const featuresOf = (events) => Object.keys(FEATURES).filter((name) => FEATURES[name](events));

/** All that a run is meant to reach. */
const KINDS = {
  'Sessions with': Object.keys(FEATURES),
  'Bad responses': [...Object.keys(FAULTS), ...Object.keys(SPOILERS)],
  'Changes to files': [
    ...['by write', 'by edit', 'by bash', 'by a child', 'by a killed call', 'by the user', 'by an undo'],
    ...['added', 'modified', 'removed', 'renamed', 'of mode', 'of a link', 'as a delta'],
  ],
  Undos: [
    ...['of the last turn', 'to an event', 'redo', 'nothing to undo', 'around a save', 'conflict', 'forced'],
    ...['killed before it was logged', 'killed before any file', 'killed among the files', 'killed after all files'],
    ...['killed again', 'finished by undo', 'finished by resume', 'overwritten before it was finished'],
  ],
};

/** Counts how often each kind of thing has happened. */
export class Tally {
  groups = Object.fromEntries(
    Object.entries(KINDS).map(([title, kinds]) => [title, Object.fromEntries(kinds.map((kind) => [kind, 0]))]),
  );

  add(kind) {
    Object.values(this.groups).find((counts) => kind in counts)[kind]++;
  }
}
