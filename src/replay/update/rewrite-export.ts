import { statSync } from 'node:fs';
import { exportSessions } from '../../archive/exports/export.js';
import { asLogSource, type CheckedExport, readExport } from '../../archive/exports/read-export.js';
import { contentMark } from '../../core/files/left-out.js';
import type { ReadableLogs } from '../../core/log/plugin-codecs.js';
import { readEvents } from '../../core/log/read-log.js';
import { referencedBlobs } from '../../events/blobs.js';
import { messageOf, VerbatimError } from '../../events/errors.js';
import { chainText, EMPTY_HEAD, type EventRecord } from '../../events/record.js';
import type { Event } from '../../events/vocabulary.js';
import { replaceFile } from '../../platform/files/replace-file.js';
import { sha256 } from '../../platform/hash.js';
import type { BlobRecord } from '../../seams/store.js';
import { unlessPath } from '../plan.js';
import { type PlayOptions, type PlayServices, playSession } from '../play-session.js';
import { type Recording, readRecording } from '../read-recording.js';
import type { NewResult } from '../tools/run-calls.js';
import { checkRepliesFit, doesNotFit } from './fit.js';
import { MergedLog, type PlaceElsewhere } from './merged-log.js';
import { pairEvents } from './pair-events.js';

const REWRITTEN = 'This log was rewritten by "replay --update". Its replies were given to requests with other bytes.';

/** An export that is to be rewritten. */
interface Original {
  exported: CheckedExport;
  logs: ReadableLogs;
  /** What the real tools say now, where that is to take the place of a recorded result. */
  newResults: NewResult[];
}

type Blobs = Map<string, Uint8Array>;

/** Gives the text of an export that has the recorded replies and today's requests. Throws if those do not fit. */
export async function rewriteExport(
  services: PlayServices,
  original: Original,
  options: PlayOptions,
): Promise<{ text: string; exported: CheckedExport }> {
  const { sessions } = original.exported;
  const blobs = keptBlobs(original.exported);
  const merged = new Map<string, MergedLog>();
  for (const session of sessions) merged.set(session, await mergeSession(services, original, session, options, blobs));

  // A fork's log begins with the events that it inherits, whose own session may not be in the export.
  const logWith = (session: string) => merged.get(session) ?? [...merged.values()].find((log) => log.inherits(session));
  const placeElsewhere: PlaceElsewhere = (session, seq) => logWith(session)?.placeOf(seq) ?? seq;
  for (const mark of leftOutMarks(original.exported, placeElsewhere)) blobs.set(mark.sha256, mark.bytes);

  const records = new Map<string, EventRecord[]>();
  for (const [session, log] of merged) {
    const events = log.events(placeElsewhere).map((event) => withChosenSettings(event, options, services));
    addRecords(records, session === sessions[0] ? withNote(events) : events);
  }

  try {
    const files = [...original.exported.logs.values()].some((log) => log.files.some(({ content }) => content));
    const text = await exportSessions(asLogSource({ records, blobs }), sessions, { files });
    return { text, exported: await readExport('The new text', text) };
  } catch (error) {
    const problem = `With these changes the log does not verify, so the file is as it was. Record the session again.`;
    throw new VerbatimError('unavailable', `${problem} ${messageOf(error)}`);
  }
}

/** Replaces the file atomically, and keeps its permissions. */
export function saveExport(file: string, text: string): void {
  const stats = statSync(file);
  if (!stats.isFile()) throw new VerbatimError('usage', `Cannot write ${file}: it is not a regular file.`);
  replaceFile(file, text, stats.mode);
}

function keptBlobs({ logs }: CheckedExport): Blobs {
  const rows = [...logs.values()].flatMap(({ blobs, files }) => [
    ...blobs,
    ...files.flatMap(({ content }) => content ?? []),
  ]);
  return new Map(rows.map((row) => [row.sha256, row.bytes]));
}

/** Marks each event whose files the export lacks. A mark names its event by `seq`, so it takes the new one. */
function leftOutMarks({ logs }: CheckedExport, place: PlaceElsewhere): BlobRecord[] {
  const lacking = [...logs.values()].flatMap(({ files }) => files.filter(({ content }) => !content));
  return lacking.map(({ event: { session, seq } }) => contentMark({ session, seq: place(session, seq) }, 'left out'));
}

/** Plays one session to its end, whatever its requests' bytes. The blobs that this makes are added to `blobs`. */
async function mergeSession(
  services: PlayServices,
  { logs, newResults }: Original,
  session: string,
  options: PlayOptions,
  blobs: Blobs,
): Promise<MergedLog> {
  const recorded = await readEvents(logs, session);
  const recording = await readRecording(logs, session);
  putResults(recording, newResults);

  return playSession(services, recording, { ...options, acceptsOtherBytes: true }, async ({ log, divergence }) => {
    if (divergence) throw doesNotFit(divergence);

    const replayed = await readEvents(log, session);
    for (const ref of replayed.flatMap(referencedBlobs)) {
      const bytes = await log.blob(ref.sha256);
      if (bytes) blobs.set(ref.sha256, bytes);
    }
    const counterparts = pairEvents(recorded, replayed);
    checkRepliesFit(recorded, replayed, counterparts);
    return new MergedLog(recorded, replayed, counterparts);
  });
}

function putResults({ turns }: Recording, newResults: NewResult[]): void {
  const requests = turns.flatMap(({ steps }) => steps).flatMap(({ request }) => request ?? []);
  for (const { result } of newResults) {
    const { call } = result.data;
    const request = requests.find(({ results }) => isSameEvent(results.get(call), result));
    request?.results.set(call, result);
  }
}

const isSameEvent = (a: Event | undefined, b: Event) => a?.session === b.session && a.seq === b.seq;

/** A later replay takes these settings from the log, so it needs none of the flags that the update had. */
function withChosenSettings(event: Event, options: PlayOptions, { secrets }: PlayServices): Event {
  if (event.type !== 'session/configured') return event;

  const { settings } = event.data;
  const chosen = {
    system: options.system === undefined ? settings.system : secrets.mask(options.system),
    appendSystem: options.appendSystem === undefined ? settings.appendSystem : secrets.mask(options.appendSystem),
    preset: unlessPath(options.preset) ?? settings.preset,
    profile: unlessPath(options.profile) ?? settings.profile,
    otherSetups: options.otherSetups ?? settings.otherSetups,
  };
  return { ...event, data: { ...event.data, settings: { ...settings, ...chosen } } };
}

/** A log claims to hold what was sent, so one that was rewritten must say so. */
function withNote(events: Event[]): Event[] {
  const last = events.at(-1);
  const isNoted = events.some((event) => event.type === 'session/noted' && event.data.text === REWRITTEN);
  if (!last || isNoted) return events;
  return [...events, { ...last, seq: last.seq + 1, type: 'session/noted', source: 'core', data: { text: REWRITTEN } }];
}

/** Chains one session's events. Those that it inherits may be among the records already. */
function addRecords(records: Map<string, EventRecord[]>, events: Event[]): void {
  let { hash } = EMPTY_HEAD;
  for (const event of events) {
    const fields = { ...event, data: JSON.stringify(withOriginHash(event, hash)) };
    hash = sha256(chainText(hash, fields));

    const ofSession = records.get(event.session) ?? [];
    if (event.seq > (ofSession.at(-1)?.seq ?? 0)) ofSession.push({ ...fields, hash });
    records.set(event.session, ofSession);
  }
}

function withOriginHash(event: Event, hash: string): unknown {
  if (event.type !== 'session/created' || !event.data.origin) return event.data;
  return { ...event.data, origin: { ...event.data.origin, hash } };
}
