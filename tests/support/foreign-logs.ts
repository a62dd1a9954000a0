import { join } from 'node:path';
import { rig } from './rig.js';
import { plant } from './scratch.js';

export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

/** The time that is this many seconds after ten o'clock on the first day of 2026. */
export const at = (seconds) => new Date(Date.parse('2026-01-01T10:00:00Z') + seconds * 1000).toISOString();

/** An empty store. `take` writes a log, or writes it anew, and imports it. */
export async function importing() {
  const it = await rig();
  const runtime = await it.boot();
  return {
    ...it,
    runtime,
    take(name, records) {
      if (records) plant(it.cwd, { [name]: jsonLines(records) });
      return runtime.import(join(it.cwd, name));
    },
    total: async (session) => (await runtime.cost(session)).total,
    /** What a model would be shown if the session went on, as one text. */
    async history(session) {
      await runtime.run('Go on.', { ...it.settings, resume: (await runtime.fork(session)).session });
      return JSON.stringify(it.messages().slice(1)).replaceAll(it.cwd, '');
    },
  };
}

/** Makes a Claude Code log of messages, each of which is the child of the one before. */
export function claudeLog(sessionId, messages, fields = {}) {
  return messages.map((message, index) => ({
    type: message.model ? 'assistant' : 'user',
    uuid: `u${index}`,
    parentUuid: index > 0 ? `u${index - 1}` : null,
    timestamp: at(index),
    cwd: '/srv/shop',
    sessionId,
    message,
    ...fields,
  }));
}

export const codexRecord = (type, payload, seconds = 0) => ({ timestamp: at(seconds), type, payload });
export const codexStart = (id, fields = {}, seconds = 0) => [
  codexRecord('session_meta', { id, cwd: '/srv/shop', ...fields }, seconds),
  codexRecord('turn_context', { model: 'gpt-5' }, seconds),
];
export const codexMessage = (role, content) => codexRecord('response_item', { type: 'message', role, content });

/** A running count of input tokens. */
export function codexCount(last, total) {
  const info = { last_token_usage: last && { input_tokens: last }, total_token_usage: { input_tokens: total } };
  return codexRecord('event_msg', { type: 'token_count', info });
}
