// Imports a Claude Code log of 100 MB and one of 1 GB, and checks the memory that they take.
import { appendFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { check, command, emptyHome, PEAK, peakMiB } from './harness.js';

const MAX_MIB = 300;

/** One session with no compaction. Each step is a call and 10,000 bytes of output. */
function write(megabytes: number): { file: string; steps: number } {
  const file = join(emptyHome(), 'log.jsonl');
  const row = (uuid: string, type: string, message: object) =>
    `${JSON.stringify({ type, uuid, sessionId: 'long', cwd: '/', timestamp: '2026-01-01T00:00:00Z', message })}\n`;
  appendFileSync(file, row('first', 'user', { content: 'Go.' }));
  let steps = 0;
  while (statSync(file).size < megabytes * 1e6) {
    const id = `call_${++steps}`;
    const reply = {
      id,
      model: 'claude-sonnet-4-5',
      content: [{ type: 'tool_use', id, name: 'Bash', input: {} }],
      usage: { input_tokens: 1 },
    };
    const result = { content: [{ type: 'tool_result', tool_use_id: id, content: id.padEnd(10_000, ' and so on') }] };
    appendFileSync(file, row(`a${steps}`, 'assistant', reply) + row(`r${steps}`, 'user', result));
  }
  return { file, steps };
}

const rows = [];
for (const megabytes of [100, 1000]) {
  const [{ file, steps }, verbatim] = [write(megabytes), command()];
  const { ms, stderr } = await verbatim(['import', file], PEAK);
  rows.push({
    megabytes,
    steps,
    seconds: Math.round(ms / 1000),
    'peak MiB': peakMiB(stderr),
  });
}
console.table(rows);
for (const row of rows) check(row['peak MiB'] < MAX_MIB, `${row.megabytes} MB in one log stays under ${MAX_MIB} MiB`);
