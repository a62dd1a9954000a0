import { loadExport } from '../archive/exports/export-file.js';
import { loadPluginCodecs, openUserPlugins } from '../config/composition/user-plugins.js';
import { listFamily } from '../core/log/catalog.js';
import { type ReadableLogs, withPluginCodecs } from '../core/log/plugin-codecs.js';
import { VerbatimError } from '../events/errors.js';
import type { LogSource } from '../seams/store.js';
import type { SessionServices } from '../session/services.js';
import type { Divergence } from './divergence.js';
import { type PlayOptions, playSession } from './play-session.js';
import { readRecording } from './read-recording.js';
import { runRecordedCalls, type ToolOptions, type ToolRun } from './tools/run-calls.js';
import { doesNotFit } from './update/fit.js';
import { rewriteExport, saveExport } from './update/rewrite-export.js';

/** How a replay runs, and what it does about a difference. */
export interface ReplayOptions extends PlayOptions, ToolOptions {
  /** Accept the changes: rewrite the exported file with today's requests, and keep its replies. */
  update?: boolean;
  /** Also run the real tools, in a copy of `cwd`, and compare their results and files with the recorded ones. */
  runTools?: boolean;
  /** Write a JUnit report to this file. */
  junit?: string;
}

/** The result of a replay. */
export interface Replay {
  ok: boolean;
  /** How many requests had the same bytes as in the recording. */
  requests: number;
  divergence: Divergence | null;
  /** With `runTools`: how many calls ran again and did the same. */
  calls?: number;
  /** With `update`: the first of the differences that are now in the file, or null if the file is as it was. */
  accepted?: Divergence | null;
}

/** A session and its descendants, wherever their logs are. */
interface Family {
  logs: ReadableLogs;
  sessions: string[];
}

/** No session id has a dot or a slash, so a name with one is a path. */
export const isPathName = (name: string): boolean => /[./\\]/.test(name);

/** Replays a session of the store, or an export. */
export async function replay(services: SessionServices, name: string, options: ReplayOptions): Promise<Replay> {
  if (options.update) return update(services, name, options);

  const family = await findFamily(services, name);
  const result = await compareRequests(services, family, options);
  if (!result.ok || !options.runTools) return result;

  const { calls, divergence } = await runRecordedCalls(services, family, options);
  return { ...result, ok: !divergence, divergence: divergence ?? null, calls };
}

async function findFamily(services: SessionServices, name: string): Promise<Family> {
  if (!isPathName(name)) return toFamily(services, services.store, await listFamily(services.store, name));
  const exported = await loadExport(name);
  return toFamily(services, exported, exported.sessions);
}

function toFamily({ configLoader }: SessionServices, source: LogSource, sessions: string[]): Family {
  return { logs: withPluginCodecs(source, () => loadPluginCodecs(() => openUserPlugins(configLoader))), sessions };
}

/** Replays the sessions one after another, and stops at the first request that differs. */
async function compareRequests(
  services: SessionServices,
  { logs, sessions }: Family,
  options: PlayOptions,
): Promise<Replay> {
  let requests = 0;
  for (const session of sessions) {
    const recording = await readRecording(logs, session);
    const divergence = await playSession(services, recording, options, (played) => played.divergence);
    const matched = divergence ? divergence.request - 1 : recording.requestCount;

    // The requests that a child inherits have been counted with its parent.
    const alreadyCounted = session === sessions[0] ? 0 : recording.inheritedRequests;
    requests += Math.max(0, matched - alreadyCounted);
    if (divergence) return { ok: false, requests, divergence };
  }
  return { ok: true, requests, divergence: null };
}

/** The file is written only if it would change, and only once the new text has been verified and replayed. */
async function update(services: SessionServices, file: string, options: ReplayOptions): Promise<Replay> {
  if (!isPathName(file)) {
    const advice = `Export it first: verbatim export ${file} -o session.jsonl`;
    throw new VerbatimError('usage', `--update rewrites an exported file, and never a session of the store. ${advice}`);
  }
  const exported = await loadExport(file);
  const family = toFamily(services, exported, exported.sessions);
  const before = await compareRequests(services, family, options);
  const tools: Partial<ToolRun> = options.runTools ? await runRecordedCalls(services, family, options) : {};
  const { calls, newResults = [] } = tools;
  if (tools.divergence) throw doesNotFit(tools.divergence);

  const accepted = before.divergence ?? newResults[0]?.divergence;
  if (!accepted) return { ...before, calls, accepted: null };

  const rewritten = await rewriteExport(services, { ...family, exported, newResults }, options);
  const after = await compareRequests(services, toFamily(services, rewritten.exported, exported.sessions), options);
  if (after.divergence) {
    const { request, session, source } = after.divergence;
    const problem = `Request ${request} of session ${session} is different in each replay, because of ${source}.`;
    throw new VerbatimError('unavailable', `${problem} No recording can match it, so the file is as it was.`);
  }
  saveExport(file, rewritten.text);
  return { ...after, calls, accepted };
}
