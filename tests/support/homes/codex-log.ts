import { join } from 'node:path';
import type { Call, Conversation, Step, Turn } from './conversation.js';
import { Dice } from './dice.js';
import { isoTime, Log } from './log.js';

const INSTRUCTIONS = new Dice('instructions').sentence(3000);

interface Origin {
  /** Whether this release writes a `token_usage_record` for each response. Older ones write only running counts. */
  hasUsageRecords: boolean;
  parent?: string;
  forkedFrom?: string;
}

/** Writes a session as Codex does: items of the Responses API, among events that repeat them. */
export class CodexLog extends Log {
  readonly #home: string;
  readonly #origin: Origin;
  readonly #start: number;
  #total = toCounts(0, 0, 0);

  constructor(home: string, conversation: Conversation, origin: Origin) {
    super(conversation);
    this.#home = home;
    this.#origin = origin;
    this.#start = conversation.time;
    const { parent, forkedFrom, hasUsageRecords } = origin;
    this.#add(this.#start, 'session_meta', {
      id: this.id,
      forked_from_id: forkedFrom,
      timestamp: isoTime(this.#start),
      cwd: conversation.setting.project,
      originator: 'codex_cli_rs',
      cli_version: hasUsageRecords ? '0.177.3' : '0.144.2',
      source: parent ? { subagent: { thread_spawn: { parent_thread_id: parent, depth: 1 } } } : 'cli',
      model_provider: 'openai',
      base_instructions: { text: INSTRUCTIONS },
    });
  }

  get path(): string {
    const start = isoTime(this.#start);
    const name = `rollout-${start.slice(0, 19).replaceAll(':', '-')}-${this.id}.jsonl`;
    return join(this.#home, 'sessions', ...start.slice(0, 10).split('-'), name);
  }

  addTurn({ time, summary, prompt, steps }: Turn): void {
    const { dice, setting } = this.conversation;
    const turn = { turn_id: dice.uuid() };
    if (summary) this.#add(time, 'compacted', { message: summary });
    this.#add(time, 'event_msg', { type: 'task_started', ...turn });
    this.#add(time, 'turn_context', { ...turn, cwd: setting.project, model: setting.model });
    this.#add(time, 'response_item', {
      type: 'message',
      role: 'user',
      content: [{ type: 'input_text', text: prompt }],
    });
    this.#add(time, 'event_msg', { type: 'user_message', message: prompt });
    for (const step of steps) this.#addStep(step);
    this.#add(this.conversation.time, 'event_msg', { type: 'task_complete', ...turn });
  }

  /** A fork repeats every record, token counts too, with the time of the fork. */
  branch(): Log {
    const fork = new CodexLog(this.#home, this.conversation.branch(), { ...this.#origin, forkedFrom: this.id });
    for (const record of this.records) fork.records.push({ ...record, timestamp: isoTime(fork.#start) });
    fork.#total = this.#total;
    return fork;
  }

  delegate(conversation: Conversation): Log {
    return new CodexLog(this.#home, conversation, { hasUsageRecords: this.#origin.hasUsageRecords, parent: this.id });
  }

  #addStep({ id, time, thinking, text, calls, usage }: Step): void {
    const item = (payload: object) => this.#add(time, 'response_item', payload);
    const event = (payload: object) => this.#add(time, 'event_msg', payload);
    if (thinking) {
      item({
        type: 'reasoning',
        summary: [{ type: 'summary_text', text: thinking }],
        encrypted_content: id.repeat(40),
      });
    }
    if (text) {
      event({ type: 'agent_message', message: text });
      item({ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] });
    }
    for (const call of calls) item({ type: 'function_call', ...functionCall(call), call_id: `call_${call.id}` });

    const last = toCounts(usage.uncachedInput + usage.cacheRead, usage.cacheRead, usage.output);
    this.#total = addCounts(this.#total, last);
    if (this.#origin.hasUsageRecords) {
      const response = { thread_id: this.id, response_id: `resp_${id}`, model: this.conversation.setting.model };
      this.#add(time, 'token_usage_record', { ...response, usage: last, thread_token_usage: this.#total });
    }
    for (const call of calls) {
      event({ type: 'exec_command_end', call_id: `call_${call.id}`, aggregated_output: call.result, exit_code: 0 });
      item({ type: 'function_call_output', call_id: `call_${call.id}`, output: call.result });
    }

    const count = { type: 'token_count', info: { total_token_usage: this.#total, last_token_usage: last } };
    event(count);
    // News of the rate limits comes with the same counts again.
    if (this.conversation.dice.chance(0.3)) event({ ...count, rate_limits: { limit_id: 'codex' } });
  }

  #add(time: number, type: string, payload: object): void {
    this.records.push({ timestamp: isoTime(time), type, payload });
  }
}

function toCounts(input: number, cached: number, output: number) {
  return {
    input_tokens: input,
    cached_input_tokens: cached,
    output_tokens: output,
    reasoning_output_tokens: 0,
    total_tokens: input + output,
  };
}

type Counts = ReturnType<typeof toCounts>;

function addCounts(a: Counts, b: Counts): Counts {
  const cached = a.cached_input_tokens + b.cached_input_tokens;
  return toCounts(a.input_tokens + b.input_tokens, cached, a.output_tokens + b.output_tokens);
}

function functionCall({ kind, subject, text }: Call): object {
  if (kind === 'delegate') return { name: 'spawn_agent', arguments: JSON.stringify({ message: subject }) };
  const commands = { read: `cat ${subject}`, edit: `cat >> ${subject} <<'END'\n${text}\nEND`, shell: subject };
  return { name: 'exec_command', arguments: JSON.stringify({ cmd: commands[kind] }) };
}
