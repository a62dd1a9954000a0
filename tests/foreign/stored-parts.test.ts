import { expect, test } from 'vitest';
import { fileOfCall } from '../../src/codecs/stored/named-file.js';
import { splitIntoPassages } from '../../src/codecs/stored/passages.js';
import { cold, KEYS, rig } from '../support/rig.js';
import { tapped, upstream } from '../support/tap.js';

const reminder = (text) => `<system-reminder>\n${text}\n</system-reminder>`;

// These texts have the form that Claude Code 2.1 and Codex 0.177 send.
const FILES = reminder(
  'Instructions are below.\n\nContents of /my app (old)/CLAUDE.md (project instructions):\n\n# MCP Server Instructions\nOne.\n\nContents of C:\\me\\CLAUDE.md:\n\nTwo.',
);
const NOTES = [
  '# Environment\n - Platform: linux',
  'The following deferred tools are now available:\nWebFetch\nmcp__bug_tracker__file\nmcp__bug_tracker__find',
  '# MCP Server Instructions\n\n## bug.tracker\nSearch first.\n## Usage\nBe brief.',
  'The following skills are available for use with the Skill tool:\n\n- tidy: Tidies.',
  "Today's date is 2026-12-30.",
].join('\n\n');
const AGENTS =
  '# AGENTS.md instructions for /app\n\n<INSTRUCTIONS>\nMine.\n\n--- project-doc ---\n\nOurs.\n</INSTRUCTIONS>';

test.each([
  [
    'reminder',
    FILES,
    ['reminder', 'instructions /my app (old)/CLAUDE.md', 'instructions C:\\me\\CLAUDE.md', 'reminder'],
  ],
  [
    'reminder',
    NOTES,
    [
      'reminder',
      'reminder deferred tools',
      'mcp bug_tracker',
      'reminder MCP servers',
      'mcp bug_tracker',
      'skills',
      'reminder',
    ],
  ],
  [
    'reminder',
    AGENTS,
    ['instructions /app/AGENTS.md', 'instructions $CODEX_HOME/AGENTS.md', 'instructions /app/AGENTS.md'],
  ],
  [
    'result',
    `one\n\n${reminder('Contents of /app/sub/CLAUDE.md:\n\nThree.')}`,
    ['result', 'instructions /app/sub/CLAUDE.md'],
  ],
  ['result', '<system-reminder>\nContents of /app/CLAUDE.md:\nNever closed.', ['result']],
  ['user', 'Base directory for this skill: /s/tidy\n\nTidy.', ['skill /s/tidy/SKILL.md']],
  ['user', '<skill>\n<name>tidy</name>\n<path>/s/SKILL.md</path>\nTidy.\n</skill>', ['skill /s/SKILL.md']],
  ['user', 'Why does it say\nContents of /app/CLAUDE.md:\n<skill>\nhere?', ['user']],
  ['system', 'You help.\n# Tone\nPlain.\n## More\n# Memory\nNone.', ['system', 'system Tone', 'system Memory']],
])('a %s text is split into what the program put there, with either line end (%#)', (kind, text, labels) => {
  for (const saved of [text, text.replaceAll('\n', '\r\n')]) {
    const passages = splitIntoPassages(saved, kind);
    expect(passages.map(({ kind, name, file, server }) => `${kind} ${name ?? file ?? server ?? ''}`.trim())).toEqual(
      labels,
    );
    expect(passages.map((passage) => passage.text).join('')).toBe(saved);
  }
});

test.each([
  ['{"file_path":"/app/a.ts"}', '/app/a.ts'],
  [`{"cmd":"sed -n '1,80p' src/a.ts"}`, 'src/a.ts'],
  [`{"command":["bash","-lc","nl -ba 'my notes.md' | sed -n '1,9p'"]}`, 'my notes.md'],
  ['text(await tools.exec_command({cmd: "head -n 5 a.txt"}))', 'a.txt'],
  ['*** Begin Patch\n*** Update File: a.ts\n@@\n*** End Patch', 'a.ts'],
  ['*** Begin Patch\n*** Update File: a.ts\n*** Add File: b.ts\n*** End Patch', undefined],
  ['{"cmd":"cat a.txt b.txt"}', undefined],
  ['{"cmd":"cat *.txt"}', undefined],
  ['not JSON', undefined],
])('the call %j names the file %s', (rawArguments, file) => {
  expect(fileOfCall(rawArguments)).toBe(file);
});

test("a body's images, MCP tools and tool references go with the parts that hold them", async () => {
  const usage = { input_tokens: 10, output_tokens: 1, speed: 'fast' };
  const reply = {
    id: 'msg_1',
    type: 'message',
    content: [{ type: 'text', text: 'Hi.' }],
    stop_reason: 'end_turn',
    usage,
  };
  const server = await upstream((response) =>
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply)),
  );
  const tool = (name, more) => ({ name, description: name, input_schema: { type: 'object' }, ...more });
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } };
  const shown = [{ type: 'text', text: 'one\ntwo' }, image, { type: 'tool_reference', tool_name: 'mcp__bugs__find' }];
  const body = {
    model: 'claude-opus-5-6',
    tools: [tool('search'), tool('mcp__bugs__find', { defer_loading: true })],
    tool_choice: { type: 'tool', name: 'search' },
    messages: [
      { role: 'user', content: reminder('# MCP Server Instructions\n\n## bugs\nSearch first.') },
      { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'search', input: {} }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content: shown }] },
    ],
  };
  const it = await rig();
  const tap = await tapped(it, server.url);
  await (await tap.post('/v1/messages', body)).text();
  await tap.stop();
  expect(await it.events('assistant/message')).toMatchObject([{ data: { responseId: 'msg_1', tier: 'fast' } }]);

  const runtime = await it.boot({ keys: KEYS });
  async function probe(...without) {
    await runtime.whatif('last', 1, { baseUrl: server.url, without, samples: 1 });
    const sent = JSON.parse(server.received.at(-1).body);
    return { ...sent, result: sent.messages.at(-1).content[0].content };
  }
  const { id } = (await runtime.parts('last', 1)).at(-1);
  expect((await probe(`${id}:2-3`)).result).toEqual([{ type: 'text', text: 'one' }, shown[2]]);
  expect((await probe(id)).result).toEqual([{ type: 'text', text: '[omitted]' }]);

  const withoutServer = await probe('mcp:bugs');
  expect(withoutServer.tools).toEqual([tool('search')]);
  expect(JSON.stringify(withoutServer)).not.toMatch(/bugs|Search first/);

  const { tools, tool_choice, result } = await probe('tool:search');
  expect([tools, tool_choice, result.at(-1).type]).toEqual([undefined, undefined, 'text']);
  expect((await cold(it.store, (archive) => archive.verify())).ok).toBe(true);
});
