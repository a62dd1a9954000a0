import { join } from 'node:path';
import { rig } from '../../support/rig.js';
import { plant, scratch } from '../../support/scratch.js';

/** For a million tokens: $10 uncached, $1 read from the cache, $12.50 written, and so $20 written for an hour. */
export const PRICE = { input: 10, cacheRead: 1, cacheWrite: 12.5, output: 50 };
export const START = Date.parse('2026-12-01T12:00Z');

/** Writes a log as Claude Code does, with whatever counts a test wants. */
export class Transcript {
  records = [];
  time = START;

  constructor(id = 'one', cwd = '/work/shop') {
    Object.assign(this, { id, cwd });
  }

  add(record) {
    const uuid = `${this.id}-${this.records.length}`;
    const parentUuid = this.records.at(-1)?.uuid ?? null;
    const timestamp = new Date(this.time).toISOString();
    this.records.push({ uuid, parentUuid, sessionId: this.id, cwd: this.cwd, timestamp, ...record });
    this.time += 1000;
    return this;
  }

  pause(minutes) {
    this.time += minutes * 60_000;
    return this;
  }

  prompt = (content) => this.add({ type: 'user', message: { role: 'user', content } });

  summary = (content) => this.add({ type: 'user', isCompactSummary: true, message: { role: 'user', content } });

  /** The system prompt and the tools, which only some versions of Claude Code write down. */
  shape(system, toolNames, fields = {}) {
    const tools = toolNames.map((name) => ({
      name,
      description: 'Does a thing. '.repeat(20),
      input_schema: {},
      ...fields,
    }));
    return this.add({ type: 'api-request-shape', shape: { system, tools } });
  }

  reply(
    { uncached = 0, read = 0, written = 0, hour = 0 },
    content = [{ type: 'text', text: `Done with ${this.id}.` }],
  ) {
    const usage = {
      input_tokens: uncached,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: written,
      cache_creation: { ephemeral_1h_input_tokens: hour },
      output_tokens: 10 + this.records.length,
    };
    const id = `msg-${this.id}-${this.records.length}`;
    const message = { id, role: 'assistant', model: 'claude-test', content, usage, stop_reason: 'end_turn' };
    return this.add({ type: 'assistant', requestId: `req-${id}`, message });
  }

  /** A reply with one call, and the call's result. */
  call(counts, name, input, content, isError = false) {
    const id = `call-${this.id}-${this.records.length}`;
    this.reply(counts, [{ type: 'tool_use', id, name, input }]);
    return this.prompt([{ type: 'tool_result', tool_use_id: id, content, is_error: isError }]);
  }
}

/** Imports transcripts into a new store. */
export async function imported(transcripts, { price = PRICE } = {}) {
  const it = await rig();
  const config = { models: price ? { 'anthropic/claude-test': { price } } : {} };
  const runtime = await it.boot({ config });
  const folder = scratch();
  const sessions = [];
  for (const { id, records } of transcripts) {
    plant(folder, { [`${id}.jsonl`]: records.map((record) => `${JSON.stringify(record)}\n`).join('') });
    sessions.push(...(await runtime.import(join(folder, `${id}.jsonl`))).sessions);
  }
  return { ...it, runtime, sessions };
}

/** A profile's rows by their keys. */
export const rowsOf = ({ rows }) => Object.fromEntries(rows.map((row) => [row.key, row]));
