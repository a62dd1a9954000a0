import { upstream } from './tap.js';

// The scripted model takes only the fields that Verbatim sends. The server here puts what Claude Code and Codex send
// into those fields, so that the model's checks of pairing, order, signatures and cache markers apply to it.

const pick = (object, names) => Object.fromEntries(Object.entries(object).filter(([name]) => names.includes(name)));

function demand(condition, fault) {
  if (!condition) throw new Error(fault);
}

function fromClaudeCode(body) {
  const { system = [], messages, tools } = body;
  const markers = JSON.stringify(body).split('"cache_control"').length - 1;
  demand(markers <= 4, 'there are over 4 cache markers');
  demand(
    system.every(({ text }) => text.trim()),
    'a system block is blank',
  );
  demand(!tools || tools.some((tool) => !tool.defer_loading), 'no tool is loaded');
  for (const [index, { role }] of messages.entries()) {
    const isPlaced = messages[index - 1]?.role === 'user' && (messages[index + 1]?.role ?? 'assistant') === 'assistant';
    demand(role !== 'system' || isPlaced, 'a system message is misplaced');
  }

  // The first block is a note to the server, and no part of the prompt.
  const prompt = system.slice(1).map(({ text }) => text);
  return {
    ...pick(body, ['model', 'stream', 'max_tokens', 'thinking', 'output_config']),
    tools: tools?.map((tool) => pick(tool, ['name', 'description', 'input_schema'])),
    system: prompt.length > 0 ? [{ type: 'text', text: prompt.join('\n') }] : undefined,
    messages: messages.map(({ role, content }) => ({
      role: role === 'system' ? 'user' : role,
      content: typeof content === 'string' ? [{ type: 'text', text: content }] : content,
    })),
  };
}

function codexTools(tools) {
  demand(tools.length > 0, 'a list of tools is empty');
  return tools.flatMap((tool) => {
    if (tool.type === 'namespace') return codexTools(tool.tools);
    const { name, description, parameters = { type: 'object' } } = tool;
    return name ? { type: 'function', name, description, parameters, strict: false } : [];
  });
}

function codexItem({ internal_chat_message_metadata_passthrough, ...item }) {
  if (item.type === 'reasoning') return pick(item, ['type', 'id', 'summary', 'encrypted_content']);
  if (item.type === 'function_call_output') return pick(item, ['type', 'call_id', 'output']);
  if (item.type !== 'message') return item;

  const content = item.content.map((part) => (part.type === 'output_text' ? { ...part, annotations: [] } : part));
  return { ...item, role: item.role === 'assistant' ? 'assistant' : 'user', content };
}

function fromCodex(body) {
  const lists = [body, ...body.input].flatMap(({ tools }) => (tools ? [tools] : []));
  return {
    ...pick(body, ['model', 'stream', 'store', 'include']),
    tools: lists.flatMap(codexTools),
    input: body.input.filter(({ type }) => type !== 'additional_tools').map(codexItem),
  };
}

/** Serves Claude Code and Codex from a scripted model. `requests` gives what they posted, as they wrote it. */
export async function strictForPeers(model) {
  const isForModel = ({ method, url }) => method === 'POST' && /\/(messages|responses)(\?|$)/.test(url);
  const server = await upstream(async (response, bytes, index) => {
    const request = server.received[index];
    if (!isForModel(request)) return response.writeHead(404).end();

    try {
      const body = JSON.parse(bytes);
      const [path, plain] = body.messages ? ['/messages', fromClaudeCode(body)] : ['/responses', fromCodex(body)];
      const headers = pick(request.headers, ['authorization', 'x-api-key']);
      const answer = await fetch(model.baseUrl + path, { method: 'POST', headers, body: JSON.stringify(plain) });
      response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') });
      response.end(await answer.text());
    } catch ({ message }) {
      response.writeHead(400).end(JSON.stringify({ error: { type: 'invalid_request_error', message } }));
    }
  });
  return { url: server.url, requests: () => server.received.filter(isForModel) };
}
