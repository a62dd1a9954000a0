import { messageOf } from '../../../events/errors.js';
import type { OpenSessions } from '../../open-sessions/open-sessions.js';
import type { CallDiff } from '../../views/call-diff.js';
import type { CallItem, ChangesItem, ChatItem } from '../../views/chat.js';
import { editsFile } from '../../views/edits.js';
import type { Line } from '../../views/layout.js';
import type { PendingQuestion } from '../../views/live.js';
import type { Display } from '../screen/display.js';
import { lastLines } from './command-output.js';
import { Folder } from './folding.js';
import { itemLines, type PrintedItem, questionLines } from './transcript.js';

/** Laying out more than this would hold up the keyboard. */
const MAX_UNFOLDED_LENGTH = 200_000;

/** Adds what happens in one session to the transcript, each thing once. */
export class TranscriptPrinter {
  readonly #sessions: OpenSessions;
  readonly #display: Display;
  readonly #id: string;
  readonly #stopped: AbortSignal;
  readonly #printed = new Set<string>();

  constructor(sessions: OpenSessions, display: Display, id: string, stopped: AbortSignal) {
    this.#sessions = sessions;
    this.#display = display;
    this.#id = id;
    this.#stopped = stopped;
  }

  /** Prints those of the items that are new, in order. */
  async printItems(items: ChatItem[]): Promise<void> {
    for (const item of items) {
      if (!this.#isNew(item.key)) continue;
      if (item.kind === 'changes') await this.#printTotal(item);
      else this.#printItem(item, isEdit(item) ? await this.#readDiffs(item) : []);
    }
  }

  printQuestion(question: PendingQuestion): void {
    if (!this.#isNew(question.id)) return;
    this.#display.print(questionLines(question, this.#id));
    this.#display.ringBell();
  }

  printError(message: string): void {
    if (this.#isNew(message)) this.#display.printError(message);
  }

  /** Says yes only once for each key, and never after the user has left the session. */
  #isNew(key: string): boolean {
    if (this.#printed.has(key) || this.#stopped.aborted) return false;
    this.#printed.add(key);
    return true;
  }

  #printItem(item: PrintedItem, diffs: CallDiff[]): void {
    if (this.#stopped.aborted) return;

    const folder = new Folder({ isOpen: false });
    const lines = itemLines(item, folder, { diffs });
    if (folder.hasFolded) this.#display.printFolded(lines, () => this.#unfold(item, diffs));
    else this.#display.print(lines);
  }

  async #unfold(item: PrintedItem, diffs: CallDiff[]): Promise<Line[]> {
    const output = item.kind === 'call' ? await this.#readWholeOutput(item) : undefined;
    return itemLines(item, new Folder({ isOpen: true }), { diffs, output });
  }

  async #readWholeOutput({ result }: CallItem): Promise<string | undefined> {
    if (!result?.data.whole) return undefined;

    const output = new TextDecoder().decode(await this.#sessions.feed.blob(this.#id, result.data.whole));
    if (output.length <= MAX_UNFOLDED_LENGTH) return output;
    return `… /output ${result.seq} shows what came before\n${lastLines(output, MAX_UNFOLDED_LENGTH)}`;
  }

  /** If the diffs cannot be read, the call's arguments still show the edit. */
  async #readDiffs({ started }: CallItem): Promise<CallDiff[]> {
    return started ? this.#sessions.fileChanges.ofCall(this.#id, started.seq).catch(() => []) : [];
  }

  async #printTotal({ seq }: ChangesItem): Promise<void> {
    const total = await this.#sessions.fileChanges.turnTotal(this.#id, seq).then(
      ({ text }) => text,
      (error) => `Files have changed, and could not be counted: ${messageOf(error)}`,
    );
    if (total && !this.#stopped.aborted) this.#display.printNote(total);
  }
}

function isEdit(item: ChatItem): item is CallItem {
  return item.kind === 'call' && item.result?.data.outcome === 'ok' && editsFile(item.call);
}
