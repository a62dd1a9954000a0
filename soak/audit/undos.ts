// Works out what each undo had to do from the user's diary. The log says only which undos began, and where they went.
import { differences, OWN, SHARED, versionOfContent } from '../files.mjs';
import { changesBy } from './events.js';

/** The file that an undo writes, and then renames. */
const TEMPORARY = /(^|\/)\.verbatim-\w+\.tmp$/;

/** What the user saw last, up to an event. */
const seenAt = (diary, seq) => diary.findLast((note) => ['turn', 'undo'].includes(note.kind) && note.seq <= seq);

/** The agent's files as they were then, with the user's own file and lines as they are now. */
function goneBack(then, now) {
  const [agentsLine] = then.shared.split('\n');
  const shared = versionOfContent(now.shared.replace(/.*/, agentsLine));
  return { ...then.files, [OWN]: now.files[OWN], [SHARED]: shared };
}

/** The event before the last turn that changed a file, and that no undo has gone back over. */
function beforeLastTurn({ events, diary }, now) {
  let position = now.seq;
  for (const { seq, type, data } of events.toReversed()) {
    if (seq > position) continue;
    if (data.cause?.type === 'undo') position = data.cause.to;
    if (type === 'turn/started' && differences(goneBack(seenAt(diary, seq - 1), now), now.files).length > 0)
      return seq - 1;
  }
}

/** Each undo of the diary: its first and last note, the notes between them, and its event if it was logged. */
function undosOf({ events, diary }) {
  return diary.flatMap((start, n) => {
    if (start.kind !== 'undo') return [];
    const last = diary.findIndex(({ kind }, m) => m > n && kind === 'undo over');
    const end = diary[last];
    const event = changesBy(events, 'undo').find(({ seq }) => start.seq < seq && seq <= end.seq);
    return [{ start, end, between: diary.slice(n + 1, last), event, earlier: diary.slice(0, n + 1) }];
  });
}

/** What a command wrote after its process was killed counts as the user's, so an undo may leave it or stop at it. */
function hasLateWrites({ events, diary }, upTo) {
  const late = new Set(diary.flatMap((note) => note.late ?? []));
  const changes = changesBy(events, 'outside').flatMap(({ seq, data }) => (seq <= upTo ? data.changes : []));
  return changes.some(({ path }) => late.has(path) && path !== OWN);
}

/** Checks an undo that changed no file, and was not logged. */
function checkRefused({ start, end }, to, { fail, count }) {
  const { result } = end;
  const mustConflict = start.clash && !start.options.force;
  if (!result) count('killed before it was logged');
  else if (to === undefined && result.error?.code === 'not_found') count('nothing to undo');
  else if (mustConflict && result.conflicts?.includes(start.clash)) count('conflict');
  else fail('An undo was refused', result.error?.message ?? JSON.stringify(result.conflictReasons));
}

/** After a kill, each file must be as it was before the undo, or as it is to be afterwards. */
function checkKills({ start, between }, wanted, { fail, count }) {
  const kills = between.filter(({ kind }) => kind === 'kill');
  for (const { files } of kills) {
    const lost = differences(files, start.files).filter((path) => files[path] !== wanted[path]);
    const isUsers = (path) => between.some((note) => note.path === path && note.version === files[path]);
    for (const path of lost.filter((it) => !TEMPORARY.test(it) && !isUsers(it)))
      fail('A killed undo spoilt a file', `${path} is ${files[path]}`);
  }

  const due = differences(start.files, wanted);
  if (kills.length === 0 || due.length === 0) return;
  const done = due.filter((path) => kills[0].files[path] === wanted[path]);
  if (done.length === 0) count('killed before any file');
  else count(done.length < due.length ? 'killed among the files' : 'killed after all files');
  if (kills.length > 1) count('killed again');
}

/** Gives the files that the user has overwritten in a cut-off undo. They must stay, and the user must be told. */
function checkOverwrites({ events }, { start, end, between }, { fail, count }) {
  const save = between.findLast(({ isOverwrite }) => isOverwrite);
  // A further kill may have come before the save, or before the result.
  if (!save || save !== between.at(-1)) return save ? { [save.path]: end.files[save.path] } : {};

  count('overwritten before it was finished');
  const warnings = events.filter(({ seq, type }) => seq > start.seq && type === 'session/warned');
  const told = [...(end.result?.skipped ?? []).map(({ path }) => path), ...warnings.map(({ data }) => data.text)];
  if (!told.some((text) => text.includes(save.path))) fail('An undo left a file without a word', save.path);
  return { [save.path]: save.version };
}

function checkLogged(evidence, undo, to, report) {
  const { start, end, between, event, earlier } = undo;
  const { fail, count } = report;
  if (event.data.cause.to !== to) return fail('An undo went to the wrong event', `${event.data.cause.to}, not ${to}`);
  if (start.clash && !start.options.force) return fail('An undo missed a conflict', start.clash);
  if (end.result?.error) return fail('An undo failed', end.result.error.message);

  const then = seenAt(earlier, to);
  const wanted = goneBack(then, start);
  const expected = { ...wanted, ...checkOverwrites(evidence, undo, report) };
  for (const path of differences(end.files, expected))
    fail('An undo gave the wrong file', `${path} is ${end.files[path]}, not ${expected[path]}`);
  checkKills(undo, wanted, report);

  const isApplied = evidence.events.some(({ type, data }) => type === 'files/applied' && data.changed === event.seq);
  if (!isApplied) fail('An undo was never finished', `its event is ${event.seq}`);
  const changed = String(differences(start.files, wanted).sort());
  if (between.length === 0 && String(end.result.restored) !== changed)
    fail('An undo named the wrong files', `${end.result.restored}, not ${changed}`);

  if (changed) countKinds(undo, ![start.files[SHARED], then.files[SHARED]].includes(wanted[SHARED]), count);
}

function countKinds({ start, end }, isMerge, count) {
  if (start.isRedo) count('redo');
  else if (start.options.force) count('forced');
  else count(start.options.to ? 'to an event' : 'of the last turn');
  if (isMerge) count('around a save');
  if (end.finishedBy) count(`finished by ${end.finishedBy}`);
}

/** Holds each undo of one session against the files that its user saw earlier. Gives how many it could not judge. */
export function checkUndos(evidence, { fail: failAnywhere, count }) {
  let unjudged = 0;
  for (const undo of undosOf(evidence)) {
    const { start, end, event } = undo;
    const fail = (check, detail) => failAnywhere(check, `after event ${start.seq}: ${detail}`);
    if (!event) for (const path of differences(start.files, end.files)) fail('An unlogged undo changed a file', path);
    if (hasLateWrites(evidence, end.seq)) {
      unjudged++;
      continue;
    }

    const to = start.options.to ?? beforeLastTurn(evidence, start);
    if (event) checkLogged(evidence, undo, to, { fail, count });
    else checkRefused(undo, to, { fail, count });
  }
  return unjudged;
}
