import { type Change, diffRequests } from '../archive/difference.js';
import { rebuildRequest } from '../archive/rebuild.js';
import type { Codec } from '../codecs/codec.js';
import { withPluginCodecs } from '../core/log/plugin-codecs.js';
import type { Source } from '../events/vocabulary.js';
import type { LogSource } from '../seams/store.js';
import type { Mismatch } from './player.js';
import type { Recording } from './read-recording.js';

/** The first request in which a replay differs from its recording, and how it differs. */
export interface Divergence {
  session: string;
  request: number;
  /** Who wrote the first thing that differs. */
  source: Source;
  diff: string;
  /** Empty if only the recording or only the replay has the request. */
  changes: Omit<Change, 'seq'>[];
  /** Present if a real tool did something else than in the recording. `request` is then the one that asked for it. */
  call?: { id: string; tool: string };
  /** Present if it is a file that differs after the call. The path is relative to the workspace. */
  path?: string;
}

/** Explains a mismatch. A request that is missing or extra is put down to `loopSource`, unless the turn failed. */
export async function explainMismatch(
  mismatch: Mismatch,
  { session, source }: Recording,
  replayLog: LogSource,
  loopSource: Source,
  pluginCodecs: Codec[],
): Promise<Divergence> {
  const { recorded, replayed, ending } = mismatch;
  const request = mismatch.lastMatched + 1;
  if (!recorded || !replayed) {
    const diff = recorded
      ? `- The replay did not make this request. Its turn ended: ${ending?.error?.message ?? ending?.status}`
      : '+ The replay made one more request, where the recorded turn had ended.';
    return { session, request, source: ending?.error ? 'core' : loopSource, diff, changes: [] };
  }

  // The replay's events refer to the recording's blobs.
  const replaySource: LogSource = {
    head: (id) => replayLog.head(id),
    read: (id, after, limit) => replayLog.read(id, after, limit),
    blob: (hash) => source.blob(hash),
  };
  const withCodecs = (logs: LogSource) => withPluginCodecs(logs, async () => pluginCodecs);
  const before = await rebuildRequest(withCodecs(source), session, recorded);
  const after = await rebuildRequest(withCodecs(replaySource), session, replayed);
  const changes = (await diffRequests(before, after)).map(({ seq, ...change }) => change);
  const diff = changes.map(formatChange).join('\n');
  return { session, request, source: changes[0]?.source ?? 'core', diff, changes };
}

export function formatChange({ kind, label, source, diff }: Omit<Change, 'seq'>): string {
  return `@@ ${label}, ${kind} by ${source}\n${diff}`;
}

/** Says where a replay differs, in words that can follow "diverged". */
export function describePlace({ session, request, source, call, path }: Divergence): string {
  const where = `request ${request} of session ${session}`;
  if (!call) return `at ${where}. The first change is from ${source}.`;
  const subject = path === undefined ? 'Its result' : `The file ${path}`;
  return `at the call of ${call.tool} after ${where}. ${subject} is not as recorded.`;
}
