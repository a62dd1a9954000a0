import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

const PROGRAMS = {
  claude: `node_modules/@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`,
  codex: 'node_modules/@openai/codex/bin/codex.js',
  ccusage: 'node_modules/ccusage/src/cli.js',
};

/** Nothing unless npm has installed it in `$PEERS`. */
export function peerPath(name) {
  const path = process.env.PEERS && resolve(process.env.PEERS, PROGRAMS[name]);
  return path && existsSync(path) ? path : undefined;
}

const OFF = [
  'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC',
  'CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL',
  'DISABLE_AUTOUPDATER',
  'DISABLE_ERROR_REPORTING',
  'DISABLE_TELEMETRY',
];
export const QUIET_CLAUDE = Object.fromEntries(OFF.map((name) => [name, '1']));

/** Each reply counts 1,000 tokens in, 900 of them cached, and 10 out, unless its move says otherwise. */
export function messagesEvents({ text, call, thinking, input = 1000, cached = 900 }, id) {
  const usage = { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: 10 };
  const [block, delta] = call
    ? [
        { type: 'tool_use', id: `toolu_${id}`, name: call.name, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(call.input) },
      ]
    : [
        { type: 'text', text: '' },
        { type: 'text_delta', text },
      ];
  const thought = [
    { type: 'thinking', thinking: '', signature: '' },
    { type: 'thinking_delta', thinking },
    { type: 'signature_delta', signature: `signature-${id}` },
  ];
  const blocks = thinking ? [thought, [block, delta]] : [[block, delta]];
  return [
    {
      type: 'message_start',
      message: { id: `msg_${id}`, type: 'message', role: 'assistant', model: 'claude-sonnet-4-5', content: [], usage },
    },
    ...blocks.flatMap(([start, ...deltas], index) => [
      { type: 'content_block_start', index, content_block: start },
      ...deltas.map((each) => ({ type: 'content_block_delta', index, delta: each })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ];
}

export function responsesEvents({ text, call, input = 1000, cached = 900 }, id) {
  const item = call
    ? { type: 'function_call', call_id: `call_${id}`, name: call.name, arguments: JSON.stringify(call.input) }
    : { type: 'message', role: 'assistant', id: `msg_${id}`, content: [{ type: 'output_text', text }] };
  const usage = {
    input_tokens: input,
    input_tokens_details: { cached_tokens: cached },
    output_tokens: 10,
    total_tokens: input + 10,
  };
  return [
    { type: 'response.created', response: { id: `resp_${id}` } },
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response: { id: `resp_${id}`, usage } },
  ];
}
