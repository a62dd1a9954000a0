import { resolve } from 'node:path';
import type { SessionUpdate, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk';
import type { LiveDelta } from '../../core/turn/step-context.js';
import { type Call, textOf } from '../../events/content.js';
import { meantCallsOf } from '../../events/deferred-call.js';
import { parseObject } from '../../events/json.js';
import { callTitle, partsText } from '../../events/texts.js';
import type { Data, Event } from '../../events/vocabulary.js';
import { callFromEvent } from '../../events/vocabulary.js';
import { eventNotice } from '../views/chat/notices.js';
import { callChanges } from '../views/files/edits.js';
import { planUpdates } from './plan.js';

const TOOL_KINDS = new Map<string, ToolKind>([
  ['bash', 'execute'],
  ['read', 'read'],
  ['write', 'edit'],
  ['edit', 'edit'],
  ['glob', 'search'],
  ['grep', 'search'],
  ['web_fetch', 'fetch'],
]);

const CHUNK_UPDATES = { text: 'agent_message_chunk', reasoning: 'agent_thought_chunk' } as const;

const textBlock = (text: string) => ({ type: 'text', text }) as const;

/**
 * Turns a session's events and deltas into the protocol's updates, which an editor draws.
 * In a live session the editor has the user's input already, and gets the model's text from the deltas.
 * In a history both come from the events, and notices and progress are left out.
 */
export class UpdateReader {
  readonly #cwd: string;
  readonly #isHistory: boolean;
  /** The text of each of the user's inputs, by the `seq` of its event. Only a history needs these. */
  readonly #inputs = new Map<number, string>();
  /** The request of the latest step. The text of any other request, such as a summary, is not for the editor. */
  #stepRequest = 0;
  /** The calls of that step by the model's ids. Those may repeat in a session, so each call gets an id for the protocol. */
  readonly #calls = new Map<string, { toolCallId: string; call: Call }>();

  constructor(cwd: string, source: 'live' | 'history') {
    this.#cwd = cwd;
    this.#isHistory = source === 'history';
  }

  fromDelta({ type, text, request }: Omit<LiveDelta, 'session'>): SessionUpdate[] {
    if (type === 'call' || request !== this.#stepRequest || !text) return [];
    // Each attempt is a message of its own, so that a client can tell a retry from more text.
    return [{ sessionUpdate: CHUNK_UPDATES[type], content: textBlock(text), messageId: `${type}-${request}` }];
  }

  fromEvent(event: Event): SessionUpdate[] {
    switch (event.type) {
      case 'inbox/added':
        if (this.#isHistory && event.source === 'user' && event.data.kind !== 'compact') {
          this.#inputs.set(event.seq, partsText(event.data.content));
        }
        return this.#noticed(event);
      case 'inbox/claimed':
        return this.#inputClaimed(event.seq, event.data);
      case 'request/sent':
        if (event.data.purpose === 'step') this.#stepRequest = event.data.n;
        return [];
      case 'assistant/message':
        return this.#replied(event.data);
      case 'assistant/stopped':
        return this.#isHistory ? this.fromDelta({ type: 'text', ...event.data }) : [];
      case 'call/made':
        return [this.#announceCall(`call-${event.seq}`, callFromEvent(event))];
      case 'tool/started':
        return this.#callStarted(event.data);
      case 'tool/result':
        return this.#callEnded(event.data);
      default:
        return this.#noticed(event);
    }
  }

  /** Returns the id under which the editor knows a call of the latest step. */
  findToolCallId(call = ''): string | undefined {
    return this.#calls.get(call)?.toolCallId;
  }

  #inputClaimed(seq: number, { item }: Data<'inbox/claimed'>): SessionUpdate[] {
    const input = this.#inputs.get(item);
    if (!input) return [];
    return [{ sessionUpdate: 'user_message_chunk', content: textBlock(input), messageId: `input-${seq}` }];
  }

  /** A notice is sent as a thought. The protocol has no update for one, and a message would become part of the answer. */
  #noticed(event: Event): SessionUpdate[] {
    // The editor has the todo list as its plan.
    const notice = this.#isHistory || event.source === 'plugin:todo' ? undefined : eventNotice(event);
    if (!notice) return [];

    const { kind, text } = notice;
    const content = textBlock(kind === 'warning' ? `Warning: ${text}\n` : `${text}\n`);
    return [{ sessionUpdate: CHUNK_UPDATES.reasoning, content, messageId: `${kind}-${event.seq}` }];
  }

  #replied({ request, content }: Data<'assistant/message'>): SessionUpdate[] {
    if (request !== this.#stepRequest) return [];
    this.#calls.clear();

    const unstreamed = this.#isHistory ? content.filter((block) => block.type !== 'call') : [];
    return [
      ...unstreamed.flatMap((block) => this.fromDelta({ ...block, request })),
      ...meantCallsOf(content).map((call, index) => this.#announceCall(`call-${request}-${index}`, call)),
    ];
  }

  #announceCall(toolCallId: string, call: Call): SessionUpdate {
    this.#calls.set(call.id, { toolCallId, call });
    const rawInput = parseObject(call.arguments);
    return {
      sessionUpdate: 'tool_call',
      toolCallId,
      title: callTitle(call),
      kind: TOOL_KINDS.get(call.name) ?? 'other',
      status: 'pending',
      rawInput,
      locations: typeof rawInput?.path === 'string' ? [{ path: resolve(this.#cwd, rawInput.path) }] : [],
    };
  }

  #callStarted({ call }: Data<'tool/started'>): SessionUpdate[] {
    const toolCallId = this.findToolCallId(call);
    if (!toolCallId || this.#isHistory) return [];
    return [{ sessionUpdate: 'tool_call_update', toolCallId, status: 'in_progress' }];
  }

  #callEnded(result: Data<'tool/result'>): SessionUpdate[] {
    const announced = this.#calls.get(result.call);
    if (!announced) return [];

    const isOk = result.outcome === 'ok';
    const diffs = isOk ? this.#editAsDiffs(announced.call) : [];
    const output: ToolCallContent = { type: 'content', content: textBlock(textOf(result.content)) };
    const status = isOk ? 'completed' : 'failed';
    const plan = isOk ? planUpdates(announced.call) : [];
    const content = diffs.length > 0 ? diffs : [output];
    return [{ sessionUpdate: 'tool_call_update', toolCallId: announced.toolCallId, status, content }, ...plan];
  }

  #editAsDiffs(call: Call): ToolCallContent[] {
    if (call.name !== 'edit') return [];
    const { path } = parseObject(call.arguments) ?? {};
    if (typeof path !== 'string') return [];
    const file = resolve(this.#cwd, path);
    return callChanges(call).map(({ before, after }) => ({
      type: 'diff',
      path: file,
      oldText: before,
      newText: after,
    }));
  }
}
