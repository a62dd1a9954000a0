// Rebuilds a workspace from its log by what docs/log.md says, with none of Verbatim's code.
import { gunzipSync } from 'node:zlib';
import { sha256 } from '../digest.mjs';
import { COMMITTED, differences, FIRST_FILES, fileVersion, linkVersion, versionsOf } from '../files.mjs';
import { changesBy } from './events.js';

function applyDelta(old, delta) {
  const parts = [];
  for (let at = 0; at < delta.length; ) {
    const isCopy = delta[at] === 0;
    const start = isCopy ? delta.readUInt32BE(at + 1) : at + 5;
    const end = start + delta.readUInt32BE(isCopy ? at + 5 : at + 1);
    parts.push((isCopy ? old : delta).subarray(start, end));
    at = isCopy ? at + 9 : end;
  }
  return Buffer.concat(parts);
}

/** The version that a logged state stands for. A file's is made from the stored bytes, unless it has only a hash. */
async function versionOf(state, blob) {
  if (state.type === 'absent') return undefined;
  if (state.type === 'link') return linkVersion(state.target);
  if (state.type === 'unkept') return state.reason;
  if (!state.blobs) return fileVersion(state.mode, state.sha256);
  const blobs = await Promise.all(state.blobs.map(async (hash) => Buffer.from(await blob(hash))));
  if (state.gzip) blobs[0] = gunzipSync(blobs[0]);
  return fileVersion(state.mode, sha256(blobs.reduce(applyDelta)));
}

async function filesOfBaseline({ commit, listing }, blob) {
  const files = commit ? versionsOf(COMMITTED) : {};
  for (const [path, state] of listing ? JSON.parse(gunzipSync(await blob(listing))) : [])
    files[path] = await versionOf(state, blob);
  return files;
}

/** Gives the files after each event that tells of them, and checks that each change starts where the last ended. */
async function rebuild({ events, diary, blob }, fail) {
  const states = [{ seq: 0, files: versionsOf(FIRST_FILES) }];
  for (const { seq, type, data } of events) {
    if (type === 'files/baseline') states.push({ seq, files: await filesOfBaseline(data, blob) });
    if (type !== 'files/changed') continue;

    const files = { ...states.at(-1).files };
    for (const { path, before, after } of data.changes) {
      const found = await versionOf(before, blob);
      // An undo may be the first to meet a save, and what the user replaced in a closed session may be gone.
      const isSave = data.cause.type === 'undo' && saveOf(diary, path, found);
      const isGone = data.cause.type === 'outside' && found === 'no-copy' && diary.some((note) => note.path === path);
      if (found !== files[path] && !isSave && !isGone)
        fail('A change starts from the wrong file', `event ${seq}: ${path} is ${found}, not ${files[path]}`);
      files[path] = await versionOf(after, blob);
    }
    states.push({ seq, files });
  }
  return states;
}

const saveOf = (diary, path, version) => diary.find((note) => note.path === path && note.version === version);

/** A save enters the log when the session next changes a file, at the latest. */
function mayBeUnlogged(events, save, seq) {
  return save && !changesBy(events, 'agent').some((event) => save.seq < event.seq && event.seq <= seq);
}

async function checkCauses({ events, diary, blob }, fail) {
  for (const { seq, data } of events.filter(({ type }) => type === 'files/changed')) {
    for (const { path, after } of data.cause.type === 'undo' ? [] : data.changes) {
      const isUsers = Boolean(saveOf(diary, path, await versionOf(after, blob)));
      // A command may outlive its killed process for a moment, and what it writes then is put down to the outside.
      const isLate = diary.some((note) => note.seq < seq && note.late?.includes(path));
      if (isUsers !== (data.cause.type === 'outside') && !isLate)
        fail('A change has the wrong cause', `event ${seq}: ${path} by ${data.cause.type}`);
    }
  }
}

function kindsOf({ before, after }, changes) {
  const isMoved = changes.some((other) => other.after.type === 'absent' && other.before.sha256 === after.sha256);
  const areFiles = before.type === 'file' && after.type === 'file';
  const kinds = {
    added: before.type === 'absent',
    removed: after.type === 'absent',
    modified: areFiles && before.sha256 !== after.sha256,
    renamed: before.type === 'absent' && after.type === 'file' && isMoved,
    'of mode': areFiles && before.mode !== after.mode,
    'of a link': after.type === 'link',
    'as a delta': after.blobs?.length > 1,
  };
  return Object.keys(kinds).filter((kind) => kinds[kind]);
}

function authorsOf({ session, seq, data: { cause } }, diary) {
  if (cause.type !== 'agent') return [cause.type === 'undo' ? 'an undo' : 'the user'];
  const [author] = cause.authors;
  const isOwn = author.session === session;
  const wasKilled = isOwn && diary.some((note) => note.kind === 'kill' && author.seq <= note.seq && note.seq < seq);
  const isCounted = ['write', 'edit', 'bash'].includes(author.tool);
  return [isCounted && author.tool, !isOwn && 'a child', wasKilled && 'a killed call'].filter(Boolean);
}

/** Holds the history of one workspace against `looks`, which say what was on the disk at some of its events. */
export async function checkHistory(evidence, { fail, count }) {
  const { events, diary, looks } = evidence;
  const states = await rebuild(evidence, fail);
  for (const { seq, files } of looks) {
    const logged = states.findLast((state) => state.seq <= seq).files;
    for (const path of differences(logged, files))
      if (!mayBeUnlogged(events, saveOf(diary, path, files[path]), seq))
        fail('The history is not what was on the disk', `event ${seq}: ${path} is ${logged[path]}, not ${files[path]}`);
  }
  await checkCauses(evidence, fail);

  for (const event of events.filter(({ type }) => type === 'files/changed')) {
    const { changes } = event.data;
    const authors = authorsOf(event, diary).map((author) => `by ${author}`);
    for (const change of changes) for (const kind of [...authors, ...kindsOf(change, changes)]) count(kind);
  }
}
