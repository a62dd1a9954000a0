import { messageOf } from '../../../events/errors.js';
import type { OpenSessions } from '../../open-sessions/open-sessions.js';
import type { CallDiff } from '../../views/calls/call-diff.js';
import type { CallItem, ChangesItem, ChatItem, ReplyItem } from '../../views/chat/chat.js';
import type { Draft, PendingQuestion } from '../../views/chat/live.js';
import { editsFile } from '../../views/files/edits.js';
import type { Line } from '../../views/layout.js';
import type { Display } from '../screen/display.js';
import { lastLines } from './command-output.js';
import { Folder } from './folding.js';
import { StreamedReply } from './streamed-reply.js';
import { indent, itemLines, type PrintedItem, questionLines, replyLines } from './transcript.js';

/** Laying out more than this would hold up the keyboard. */
const MAX_UNFOLDED_LENGTH = 200_000;

/** Adds what happens in one session to the transcript, each thing once. */
export class TranscriptPrinter {
  readonly #sessions: OpenSessions;
  readonly #display: Display;
  readonly #id: string;
  readonly #stopped: AbortSignal;
  readonly #printed = new Set<string>();
  #reply: StreamedReply | undefined;

  constructor(sessions: OpenSessions, display: Display, id: string, stopped: AbortSignal) {
    this.#sessions = sessions;
    this.#display = display;
    this.#id = id;
    this.#stopped = stopped;
  }

  /** Prints those of the items that are new, in order. */
  async printItems(items: ChatItem[]): Promise<void> {
    for (const item of items) {
      if (this.#isNew(item.key)) await this.#printNewItem(item);
    }
  }

  /** Prints the paragraphs that a streaming reply has finished, and says how much of its text is printed by now. */
  printDraft({ request, text, reasoning }: Draft): number {
    if (this.#stopped.aborted) return 0;
    if (this.#reply?.request !== request) this.#reply = new StreamedReply(request);

    const reply = this.#reply;
    const isFirstPart = reply.printedLength === 0;
    const lines = reply.takeParagraphs(text);
    if (isFirstPart && lines.length > 0 && reasoning.trim()) {
      reply.printedReasoning = reasoning;
      this.#printItem({ kind: 'reasoning', text: reasoning }, []);
    }
    this.#display.print(indent(lines));
    return reply.printedLength;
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

  async #printNewItem(item: ChatItem): Promise<void> {
    switch (item.kind) {
      case 'changes':
        return this.#printTotal(item);
      case 'text':
      case 'reasoning':
        return this.#printRestOfReply(item);
      default:
        return this.#printItem(item, isEdit(item) ? await this.#readDiffs(item) : []);
    }
  }

  /** A reply that differs from what streamed of it is printed whole. */
  #printRestOfReply(item: ReplyItem): void {
    const reply = this.#reply?.request === item.request ? this.#reply : undefined;
    if (item.kind === 'text') this.#display.print(replyLines(item, reply?.printedPartOf(item.text)));
    else if (item.text !== reply?.printedReasoning) this.#printItem({ kind: 'reasoning', text: item.text }, []);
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
