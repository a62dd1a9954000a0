import { relative } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { systemCode } from '../../../events/errors.js';
import { ABSENT, MAX_FILE_BYTES } from '../../../events/file-states.js';
import { isWorkspacePath } from '../../../events/vocabulary/files.js';
import type { Data } from '../../../events/vocabulary.js';
import { pathsFromRoot } from '../../../platform/files/path-ancestry.js';
import { shellQuote } from '../../../platform/quote.js';
import type { RunScript } from '../../../workspace/git-files.js';
import { QUIET_GIT } from '../../../workspace/git-script.js';
import { type FileVersion, logChanges, type NewChange } from '../log-changes.js';
import { causeIn, type Period } from './causes.js';
import type { RecordedPlace, Tracker } from './tracker.js';
import { isSameFile, loadLogged } from './versions.js';

type Limitation = NonNullable<Data<'files/baseline'>['partial']>;

const NOTES: Record<Limitation, string> = {
  remote: 'The workspace is not on this machine',
  'too-many-files': 'The workspace has too many files to watch',
};

/** Prints `ignored`, `absent`, or a file's size and mode. The two forms of `stat` are GNU's and BSD's. */
const describeScript = (path: string) => `${QUIET_GIT}
file=${shellQuote(`./${path}`)}
if git -c core.fsmonitor= check-ignore -q "$file"; then echo ignored
elif [ -f "$file" ]; then stat -c '%s %a' "$file" || stat -f '%z %Lp' "$file"
else echo absent; fi`;

/** Records only the files that file tools name. It reads each through the world, before and after the call. */
export class NamedTracker implements Tracker {
  readonly #place: RecordedPlace;
  readonly #run: RunScript;
  readonly #why: Limitation;
  /** The files that are being written, as they were last read. */
  #seen = new Map<string, FileVersion>();

  constructor(place: RecordedPlace, run: RunScript, why: Limitation) {
    this.#place = place;
    this.#run = run;
    this.#why = why;
  }

  async begin(): Promise<void> {
    const { log, root } = this.#place;
    const baseline = log.state.files.baseline?.data;
    if (baseline?.workspace === root && baseline.partial) return;

    const text = `${NOTES[this.#why]}, so only the file tools' changes are recorded. What commands change cannot be undone.`;
    log.append({ type: 'files/baseline', source: 'core', data: { workspace: root, partial: this.#why } });
    log.append({ type: 'session/noted', source: 'core', data: { text } });
  }

  async record(period: Period, named: string[]): Promise<void> {
    const { log } = this.#place;
    const seen = new Map<string, FileVersion>();
    const changes: NewChange[] = [];
    for (const path of await this.#pathsInWorkspace(named)) {
      const after = await this.#read(path);
      if (!after) continue;

      seen.set(path, after);
      const before = this.#seen.get(path) ?? (await this.#lastLogged(path));
      if (before && !isSameFile(before, after)) changes.push({ path, before, after });
    }

    this.#seen = seen;
    if (changes.length === 0) return;
    await logChanges(log, causeIn(period), changes);
    await log.commit();
  }

  accept(): void {
    this.#seen.clear();
  }

  close(): void {}

  /** An unkept state says nothing of whether the file has changed since. */
  async #lastLogged(path: string): Promise<FileVersion | undefined> {
    const { log } = this.#place;
    const state = log.state.files.latest.get(path);
    return state && state.type !== 'unkept' ? loadLogged(log, state) : undefined;
  }

  /** The file tools follow links, so the file that changes is the one that a path leads to. */
  async #pathsInWorkspace(named: string[]): Promise<Set<string>> {
    const { world, isPrivate } = this.#place;
    if (named.length === 0) return new Set();

    const [root = '', ...files] = await Promise.all(
      ['.', ...named].map((path) => world.realpath(path).catch(() => '/')),
    );
    const paths = files.filter((file) => !pathsFromRoot(file).some(isPrivate)).map((file) => relative(root, file));
    return new Set(paths.filter(isWorkspacePath));
  }

  /** Gives nothing for an ignored file. */
  async #read(path: string): Promise<FileVersion | undefined> {
    const answer = (await this.#run(describeScript(path)))?.toString().trim();
    if (answer === 'ignored') return undefined;
    if (answer === 'absent') return ABSENT;

    const [, bytes, mode] = /^(\d+) ([0-7]+)$/.exec(answer ?? '') ?? [];
    if (!mode) return { type: 'unkept', reason: 'unreadable' };
    if (Number(bytes) > MAX_FILE_BYTES) return { type: 'unkept', reason: 'too-large' };
    try {
      const content = await buffer(this.#place.world.read(`./${path}`));
      return { type: 'file', mode: Number.parseInt(mode, 8) & 0o777, content };
    } catch (error) {
      return { type: 'unkept', reason: systemCode(error) === 'denied' ? 'denied' : 'unreadable' };
    }
  }
}
