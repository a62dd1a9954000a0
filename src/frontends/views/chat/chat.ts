import { unframeAgentText } from '../../../events/agent-frame.js';
import { type Call, type Part, textOf } from '../../../events/content.js';
import { meantCallsOf } from '../../../events/deferred-call.js';
import { SHELL_ORIGIN } from '../../../events/vocabulary/shell.js';
import type { Data, Event, EventOf } from '../../../events/vocabulary.js';
import { callFromEvent, describeEvent } from '../../../events/vocabulary.js';
import { isOwn } from '../../../projections/questions/file-history.js';
import { hadNothingToDo } from '../../../projections/session/summary.js';
import { describeUndo } from '../files/going-back.js';
import { withoutPageSource } from './error-pages.js';
import { eventNotice, type Notice } from './notices.js';

interface ItemBase {
  /** Tells the item from all others of its session. One event can make several items. */
  key: string;
  seq: number;
}

/** A message to the agent. */
export interface InputItem extends ItemBase {
  kind: 'input';
  content: Part[];
  /** The session or the source that sent the message, unless the user did. */
  from?: string;
  /** How the sender's turn ended, if the message is its outcome. */
  status?: string;
}

/** The text or the reasoning of a reply. */
export interface ReplyItem extends ItemBase {
  kind: 'text' | 'reasoning';
  text: string;
  request?: number;
  /** Set if the turn was stopped in the middle of this text. */
  isStopped?: true;
}

/** A tool call, with all that has happened to it so far. */
export interface CallItem extends ItemBase {
  kind: 'call';
  call: Call;
  started?: Event;
  result?: EventOf<'tool/result'>;
  /** The request for approval, while it is unanswered. */
  approval?: EventOf<'approval/requested'>;
  /** The calls that this call has made. */
  inner?: CallItem[];
}

/** A command of the user's own. */
export interface ShellItem extends ItemBase {
  kind: 'shell';
  id: string;
  command: string;
  result?: Omit<Data<'shell/ended'>, 'id'>;
}

/** A notice, which may point to another session. */
export interface NoticeItem extends ItemBase, Notice {
  session?: string;
  /** The code of the error that has ended a turn. */
  code?: string;
}

/** The end of a turn in which the agent changed files. Counting the changes takes their content, which no event has. */
export interface ChangesItem extends ItemBase {
  kind: 'changes';
}

/** One entry in a conversation. */
export type ChatItem = InputItem | ReplyItem | CallItem | ShellItem | NoticeItem | ChangesItem;

/** A conversation as the terminal and the web app show it. */
export interface Chat {
  items: ChatItem[];
  /** The user's messages that no step has taken yet. */
  waiting: InputItem[];
}

/** Builds the conversation from any range of a log. */
export function buildChat(events: Event[]): Chat {
  const builder = new ChatBuilder();
  for (const event of events) builder.add(event);
  return builder.chat;
}

/** How the result of a call ends that was stopped while it ran, while it waited for an approval, or before either. */
const STOPPED_RESULT = /(\[cancelled(; [^\n]*)?\]|the user cancelled\.|The turn was stopped\.|the turn ended first\.)$/;

/** Whether a call has failed only because its turn was stopped. */
export function wasStopped({ result }: CallItem): boolean {
  return result !== undefined && result.data.outcome !== 'ok' && STOPPED_RESULT.test(textOf(result.data.content));
}

const itemAt = ({ seq }: Event): ItemBase => ({ seq, key: String(seq) });

const START_OF_FRAME = /^<(agent|context)\b[^\n]*>\n/;

/** The tags around a message from an agent or from the runtime are for the model alone. */
function withoutFrame(part: Part): Part {
  return part.type === 'text' && START_OF_FRAME.test(part.text) ? { ...part, text: unframeAgentText(part.text) } : part;
}

class ChatBuilder {
  readonly #items: ChatItem[] = [];
  readonly #waitingBySeq = new Map<number, InputItem>();
  readonly #callsById = new Map<string, CallItem>();
  readonly #callsByApprovalSeq = new Map<number, CallItem>();
  /** The requests that are not steps, such as those for a summary. Their replies stay out of the conversation. */
  readonly #sideRequests = new Set<number>();
  #hasTurnChangedFiles = false;
  /** The `seq` of the message that tells the model of the last undo. The user has a notice of it already. */
  #undoNoteSeq = 0;
  /** The model so far, if the range of events has named it. */
  #model: string | undefined;
  #hasSentRequest = false;

  get chat(): Chat {
    const waiting = [...this.#waitingBySeq.values()].filter((input) => !input.from);
    return { items: this.#items, waiting };
  }

  add(event: Event): void {
    const notice = eventNotice(event);
    if (notice?.text) this.#addText(event, notice.kind, notice.text);

    this.#trackInput(event);
    this.#trackReplies(event);
    this.#trackCalls(event);
    this.#trackShell(event);
    this.#trackSession(event);
    this.#trackModel(event);
    this.#trackFiles(event);
  }

  #trackInput(event: Event): void {
    switch (event.type) {
      case 'session/created':
        // A fork does not inherit the pending input of its origin.
        this.#waitingBySeq.clear();
        break;
      case 'inbox/added':
        this.#queueInput(event);
        break;
      case 'inbox/claimed': {
        const input = this.#waitingBySeq.get(event.data.item);
        if (input) this.#items.push(input);
        this.#waitingBySeq.delete(event.data.item);
        break;
      }
      case 'inbox/dropped':
        this.#waitingBySeq.delete(event.data.item);
        break;
      case 'tool/result':
        for (const seq of event.data.takes ?? []) this.#waitingBySeq.delete(seq);
    }
  }

  #queueInput(event: EventOf<'inbox/added'>): void {
    const { kind, content, from, origin } = event.data;
    const isPluginContext = kind === 'context' && event.source.startsWith('plugin:');
    const isUndoNote = event.source === 'core' && event.seq === this.#undoNoteSeq;
    if (kind === 'compact' || isPluginContext || isUndoNote || origin === SHELL_ORIGIN) return;

    const sender = from?.session ?? (event.source === 'user' ? undefined : event.source);
    const shown = sender ? content.map(withoutFrame) : content;
    this.#waitingBySeq.set(event.seq, {
      ...itemAt(event),
      kind: 'input',
      content: shown,
      from: sender,
      status: from?.status,
    });
  }

  #trackReplies(event: Event): void {
    switch (event.type) {
      case 'request/sent':
        if (event.data.purpose !== 'step') this.#sideRequests.add(event.data.n);
        break;
      case 'assistant/stopped':
        this.#items.push({ ...itemAt(event), ...event.data, kind: 'text', isStopped: true });
        break;
      case 'assistant/recalled':
        this.#addReply(event);
        break;
      case 'assistant/message':
        if (!this.#sideRequests.has(event.data.request)) this.#addReply(event, event.data);
    }
  }

  /** A recalled reply came from no request of this log, so it has no `outcome`. */
  #addReply(
    event: EventOf<'assistant/message'> | EventOf<'assistant/recalled'>,
    outcome?: { request: number; stop: string },
  ): void {
    const { seq } = event;
    const { content } = event.data;

    for (const kind of ['reasoning', 'text'] as const) {
      const blocks = content.filter((block) => block.type !== 'call').filter((block) => block.type === kind);
      const text = blocks.map((block) => block.text).join('\n\n');
      if (text.trim()) this.#items.push({ seq, key: `${seq}.${kind}`, kind, text, request: outcome?.request });
    }

    const calls = meantCallsOf(content);
    for (const [index, call] of calls.entries()) this.#addCall({ seq, key: `${seq}.${index}`, kind: 'call', call });

    const isEmpty = calls.length === 0 && !textOf(content).trim();
    if (outcome?.stop === 'length') this.#addText(event, 'warning', 'The output limit cut this reply short.');
    else if (isEmpty) this.#addText(event, 'notice', 'The model gave no answer.');
  }

  #trackCalls(event: Event): void {
    switch (event.type) {
      case 'call/made': {
        const parent = this.#callsById.get(event.data.parent ?? '');
        this.#addCall({ ...itemAt(event), kind: 'call', call: callFromEvent(event) }, parent);
        break;
      }
      case 'approval/requested': {
        const item = this.#updateCall(event.data.call ?? '', { approval: event });
        if (item) this.#callsByApprovalSeq.set(event.seq, item);
        break;
      }
      case 'approval/answered':
        delete this.#callsByApprovalSeq.get(event.data.request)?.approval;
        break;
      case 'tool/started':
        this.#updateCall(event.data.call, { started: event });
        break;
      case 'tool/result':
        this.#updateCall(event.data.call, { result: event, approval: undefined });
    }
  }

  #addCall(item: CallItem, parent?: CallItem): void {
    this.#callsById.set(item.call.id, item);
    if (parent) {
      parent.inner ??= [];
      parent.inner.push(item);
    } else {
      this.#items.push(item);
    }
  }

  /** The call is unknown if it was made before the first of the events. */
  #updateCall(id: string, change: Partial<CallItem>): CallItem | undefined {
    const item = this.#callsById.get(id);
    return item && Object.assign(item, change);
  }

  #trackShell(event: Event): void {
    if (event.type === 'shell/started') this.#items.push({ ...itemAt(event), ...event.data, kind: 'shell' });
    if (event.type !== 'shell/ended') return;

    const { id, ...result } = event.data;
    const item = this.#items.findLast((one): one is ShellItem => one.kind === 'shell' && one.id === id);
    if (item) item.result = result;
  }

  #trackSession(event: Event): void {
    switch (event.type) {
      case 'session/created': {
        const session = event.data.origin?.session;
        if (!session) break;
        this.#items.push({ ...itemAt(event), kind: 'notice', session, text: `Forked here from session ${session}.` });
        break;
      }
      case 'external/activity':
        this.#addText(event, 'notice', event.data.text);
        break;
      case 'external/ended':
        this.#addText(event, 'text', event.data.text);
        break;
      case 'wakeup/set':
        this.#addText(event, 'notice', `A wake-up is set for ${describeEvent(event)}`);
        break;
      case 'turn/ended':
        this.#addTurnEnd(event);
    }
  }

  #addTurnEnd(event: EventOf<'turn/ended'>): void {
    const { status, error } = event.data;
    if (status === 'cancelled') this.#addText(event, 'notice', 'Stopped.');
    else if (status === 'interrupted') this.#addText(event, 'notice', 'The turn was cut off here.');
    else if (hadNothingToDo(event.data)) this.#addText(event, 'notice', 'The history is too short to compact.');
    else if (error) this.#addError(event, error);
  }

  #addError(event: Event, { message, code }: { message: string; code: string }): void {
    this.#items.push({ ...itemAt(event), kind: 'error', text: withoutPageSource(message), code });
  }

  #trackModel(event: Event): void {
    if (event.type === 'request/sent') this.#hasSentRequest = true;
    if (event.type !== 'session/configured') return;

    const { model } = event.data.settings;
    if (this.#model && model !== this.#model) {
      this.#addText(event, 'notice', `The model is now ${model}. It has a cache of its own.`);
    } else if (!this.#model && this.#hasSentRequest) {
      // The range of events begins after the earlier settings, so this may be a change too.
      this.#addText(event, 'notice', `The model is ${model}.`);
    }
    this.#model = model;
  }

  #trackFiles(event: Event): void {
    switch (event.type) {
      case 'turn/started':
        this.#hasTurnChangedFiles = false;
        break;
      case 'files/changed':
        if (event.data.cause.type === 'undo') this.#addUndo(event);
        else if (isOwn(event)) this.#hasTurnChangedFiles = true;
        break;
      case 'turn/ended':
        if (this.#hasTurnChangedFiles)
          this.#items.push({ seq: event.seq, key: `${event.seq}.changes`, kind: 'changes' });
    }
  }

  #addUndo(event: EventOf<'files/changed'>): void {
    this.#addText(event, 'notice', describeUndo(event));
    this.#undoNoteSeq = event.seq + 1;
  }

  #addText(event: Event, kind: 'text' | Notice['kind'], text: string): void {
    this.#items.push({ ...itemAt(event), kind, text });
  }
}
