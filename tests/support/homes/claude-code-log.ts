import { join } from 'node:path';
import type { Call, Conversation, Step, Turn } from './conversation.js';
import { isoTime, Log } from './log.js';

/** Writes a session as Claude Code does: one record for each block of a reply, each with the reply's usage. */
export class ClaudeCodeLog extends Log {
  readonly #home: string;
  readonly #parent: string | undefined;
  #lastUuid: string | null = null;

  constructor(home: string, conversation: Conversation, parent?: string) {
    super(conversation);
    this.#home = home;
    this.#parent = parent;
  }

  get path(): string {
    const folder = join(this.#home, 'projects', this.conversation.setting.project.replaceAll('/', '-'));
    if (!this.#parent) return join(folder, `${this.id}.jsonl`);
    return join(folder, this.#parent, 'subagents', `agent-${this.#agentId}.jsonl`);
  }

  get #agentId(): string | undefined {
    return this.#parent && `a${this.id.replaceAll('-', '').slice(0, 16)}`;
  }

  addTurn({ time, summary, prompt, steps }: Turn): void {
    if (summary) {
      this.#add(time, { type: 'system', subtype: 'compact_boundary', compactMetadata: { trigger: 'auto' } });
      this.#add(time, { type: 'user', message: { role: 'user', content: summary }, isCompactSummary: true });
    }
    this.#add(time, { type: 'user', message: { role: 'user', content: prompt } });
    for (const step of steps) this.#addStep(step);
    this.records.push({ type: 'last-prompt', lastPrompt: prompt, sessionId: this.#parent ?? this.id });
  }

  /** A branch repeats every record, with its ids and its time, under the new session's id. */
  branch(): Log {
    const branch = new ClaudeCodeLog(this.#home, this.conversation.branch());
    for (const record of this.records) branch.records.push({ ...record, sessionId: branch.id });
    branch.#lastUuid = this.#lastUuid;
    return branch;
  }

  delegate(conversation: Conversation): Log {
    return new ClaudeCodeLog(this.#home, conversation, this.id);
  }

  #addStep(step: Step): void {
    const { id, time, thinking, text, calls } = step;
    const blocks = [
      ...(thinking ? [{ type: 'thinking', thinking, signature: this.conversation.dice.hex(24).repeat(16) }] : []),
      ...(text ? [{ type: 'text', text }] : []),
      ...calls.map((call) => ({ type: 'tool_use', id: `toolu_${call.id}`, ...toolUse(call) })),
    ];
    for (const block of blocks) {
      const message = this.#message(step, block, block === blocks.at(-1));
      this.#add(time, { message, requestId: `req_${id}`, type: 'assistant' });
    }
    for (const call of calls) {
      const content = [{ tool_use_id: `toolu_${call.id}`, type: 'tool_result', content: call.result }];
      this.#add(time + 500, {
        type: 'user',
        message: { role: 'user', content },
        toolUseResult: { stdout: call.result },
      });
    }
  }

  /** Only the last record of a reply has the reason for its stop, and the whole count of its output. */
  #message({ id, calls, usage }: Step, block: object, isLast: boolean): object {
    const stopReason = calls.length > 0 ? 'tool_use' : 'end_turn';
    return {
      id: `msg_${id}`,
      type: 'message',
      role: 'assistant',
      model: this.conversation.setting.model,
      content: [block],
      stop_reason: isLast ? stopReason : null,
      stop_sequence: null,
      usage: {
        input_tokens: usage.uncachedInput,
        cache_creation_input_tokens: usage.cacheWrite,
        cache_read_input_tokens: usage.cacheRead,
        output_tokens: isLast ? usage.output : 1,
        service_tier: 'standard',
        cache_creation: { ephemeral_1h_input_tokens: 0, ephemeral_5m_input_tokens: usage.cacheWrite },
        speed: 'standard',
      },
    };
  }

  #add(time: number, fields: object): void {
    const uuid = this.conversation.dice.uuid();
    this.records.push({
      parentUuid: this.#lastUuid,
      isSidechain: Boolean(this.#parent),
      agentId: this.#agentId,
      ...fields,
      uuid,
      timestamp: isoTime(time),
      userType: 'external',
      entrypoint: 'cli',
      cwd: this.conversation.setting.project,
      sessionId: this.#parent ?? this.id,
      version: '2.1.358',
      gitBranch: 'main',
    });
    this.#lastUuid = uuid;
  }
}

function toolUse({ kind, subject, text }: Call): object {
  switch (kind) {
    case 'read':
      return { name: 'Read', input: { file_path: subject } };
    case 'edit':
      return { name: 'Edit', input: { file_path: subject, old_string: text.slice(0, 40), new_string: text } };
    case 'shell':
      return { name: 'Bash', input: { command: subject } };
    case 'delegate':
      return { name: 'Agent', input: { description: 'Look into it', prompt: subject } };
  }
}
