import { describeChanges } from '../../changes/changed-files.js';
import { netChanges } from '../../changes/net-change.js';
import { countLines, diffVersions, formatDiff } from '../../changes/unified-diff.js';
import { indexedSession } from '../../core/log/catalog.js';
import { readPages } from '../../core/log/read-log.js';
import type { ProposedChange } from '../../events/approval-answer.js';
import { parseRecord } from '../../events/record.js';
import type { Event } from '../../events/vocabulary.js';
import type { ChangeEvent } from '../../projections/questions/file-history.js';
import type { LogSource, Store } from '../../seams/store.js';
import type { Version } from '../../workspace/version.js';
import { type CallDiff, toCallDiff } from '../views/calls/call-diff.js';

/** A command may change a great many files. A screen is given the diffs of the first ones. */
const MAX_FILES = 50;
const EVENTS_PER_READ = 50;

type Started = Extract<Event, { type: 'tool/started' }>;

/** The diff of a change that waits for an approval. */
export function proposedDiff({ path, before, after }: ProposedChange): CallDiff {
  const asVersion = (text: string): Version => ({ type: 'file', mode: 0o644, content: Buffer.from(text) });
  const lines = diffVersions(asVersion(before ?? ''), asVersion(after));
  const diff = lines && formatDiff(lines).toString();
  return toCallDiff({ path, status: before === null ? 'added' : 'modified', ...countLines(lines), diff });
}

/** The diffs of what a finished call has changed, as far as that was recorded. `seq` is that of its `tool/started`. */
export async function recordedDiffs(store: Store, session: string, seq: number): Promise<CallDiff[]> {
  const [started, ...during] = await readCall(store, session, seq);
  if (started?.type !== 'tool/started') return [];

  const own = changesBy(started, during);
  const events = own.length > 0 ? own : await changesInAncestors(store, started);
  const { changes } = await netChanges(store, events, () => true);
  return describeChanges(changes.slice(0, MAX_FILES), true).map(toCallDiff);
}

/** Reads the events from a call's start to its result. */
async function readCall(store: LogSource, session: string, seq: number): Promise<Event[]> {
  const events: Event[] = [];
  for (let after = seq - 1; ; after += EVENTS_PER_READ) {
    for await (const page of readPages(store, session, after, after + EVENTS_PER_READ)) {
      events.push(...page.map(parseRecord));
    }
    const [started] = events;
    if (started?.type !== 'tool/started') return [];

    const hasResult = events.some((event) => event.type === 'tool/result' && event.data.call === started.data.call);
    const isAtEnd = events.at(-1)?.seq !== after + EVENTS_PER_READ;
    if (hasResult || isAtEnd) return events;
  }
}

/** The changes of a child that shares its workspace are in the log of the ancestor whose workspace that is. */
async function changesInAncestors(store: Store, started: Started): Promise<ChangeEvent[]> {
  let ancestor = (await indexedSession(store, started.session))?.parent;
  while (ancestor) {
    const found: ChangeEvent[] = [];
    const head = (await store.head(ancestor))?.seq ?? 0;
    for await (const page of readPages(store, ancestor, 0, head)) {
      const candidates = page.filter(({ type, data }) => type === 'files/changed' && data.includes(started.session));
      found.push(...changesBy(started, candidates.map(parseRecord)));
    }
    if (found.length > 0) return found;
    ancestor = (await indexedSession(store, ancestor))?.parent;
  }
  return [];
}

function changesBy({ session, seq }: Started, events: Event[]): ChangeEvent[] {
  return events
    .filter((event) => event.type === 'files/changed')
    .filter(({ data: { cause } }) => {
      const authors = cause.type === 'agent' ? cause.authors : [];
      return authors.some((author) => author.type === 'call' && author.session === session && author.seq === seq);
    });
}
