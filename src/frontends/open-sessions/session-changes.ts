import { describeChanges } from '../../changes/changed-files.js';
import type { ChangeRange, Changes } from '../../changes/changes.js';
import { netChanges } from '../../changes/net-change.js';
import type { Event } from '../../events/vocabulary.js';
import type { ChangedFile } from '../../projections/questions/changed-file.js';
import { isOwn } from '../../projections/questions/file-history.js';
import type { Runtime } from '../../runtime/interface.js';
import type { Store } from '../../seams/store.js';
import type { CallDiff } from '../views/calls/call-diff.js';
import { describeTotal } from '../views/files/file-changes.js';
import { recordedDiffs } from './call-diffs.js';
import type { Feed } from './feed.js';

/** How many characters of diff a screen is given. */
const MAX_DIFF_LENGTH = { perFile: 100_000, inAll: 2_000_000 };
const EVENTS_PER_READ = 200;

/** A session's changes, with diffs that a screen can bear. */
export interface ShownChanges extends Changes {
  files: (ChangedFile & { cutLines?: number })[];
}

/** What one turn did to the files. */
export interface TurnTotal {
  /** The last event before the turn. */
  from: number;
  /** A line such as "3 files changed, +40 −12". There is none if the turn's changes cancel out. */
  text?: string;
}

/** Reads what sessions have done to the files, for a screen. */
export class SessionChanges {
  readonly #runtime: Runtime;
  readonly #store: Store;
  readonly #feed: Feed;

  constructor(runtime: Runtime, store: Store, feed: Feed) {
    this.#runtime = runtime;
    this.#store = store;
    this.#feed = feed;
  }

  /** Lists the changed files with their diffs. With `path`, it lists only that file or what is in that folder. */
  async read(session: string, { path, ...range }: ChangeRange & { path?: string } = {}): Promise<ShownChanges> {
    const { files, skipped, warnings } = await this.#runtime.changes(session, { ...range, diff: true });
    const isWanted = (file: { path: string }) => !path || file.path === path || file.path.startsWith(`${path}/`);
    return { files: cutDiffs(files.filter(isWanted)), skipped: skipped.filter(isWanted), warnings };
  }

  /** Gives the diffs of one finished call, by the `seq` of its `tool/started`. There are none if nothing was recorded. */
  ofCall(session: string, seq: number): Promise<CallDiff[]> {
    return recordedDiffs(this.#store, session, seq);
  }

  /** Sums up the turn that ends at an event. It reads that turn alone, however long the log is. */
  async turnTotal(session: string, end: number): Promise<TurnTotal> {
    const events = await this.#readTurn(session, end);
    const changed = events.filter((event) => event.type === 'files/changed');
    // What others changed before the agent began is the state that it found.
    const { changes, skipped } = await netChanges(this.#store, changed.slice(changed.findIndex(isOwn)), isOwn);

    const from = (events[0]?.seq ?? 1) - 1;
    if (changes.length + skipped.length === 0) return { from };
    return { from, text: describeTotal(describeChanges(changes, false), skipped) };
  }

  async #readTurn(session: string, end: number): Promise<Event[]> {
    let events: Event[] = [];
    let last = end;
    while (last > 0) {
      const after = Math.max(0, last - EVENTS_PER_READ);
      const page = await this.#feed.events(session, last - after, after);
      const start = page.findLastIndex(({ type }) => type === 'turn/started');
      events = [...page.slice(Math.max(0, start)), ...events];
      if (start >= 0 || page.length === 0) break;
      last = after;
    }
    return events;
  }
}

function cutDiffs(files: ChangedFile[]): ShownChanges['files'] {
  let room = MAX_DIFF_LENGTH.inAll;
  return files.map((file) => {
    const cut = cutDiff(file, Math.min(room, MAX_DIFF_LENGTH.perFile));
    room -= cut.diff?.length ?? 0;
    return cut;
  });
}

/** A diff is cut between lines. That of a rename is never shown, so it takes no room. */
function cutDiff({ diff, ...file }: ChangedFile, maxLength: number): ShownChanges['files'][number] {
  if (!diff || file.renamedFrom !== undefined) return file;
  if (diff.length <= maxLength) return { ...file, diff };

  const end = diff.slice(0, maxLength).lastIndexOf('\n') + 1;
  return { ...file, diff: diff.slice(0, end), cutLines: diff.slice(end).split('\n').length - 1 };
}
