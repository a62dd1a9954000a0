// Imports a Claude Code log of 100 MB and one of 1 GB, and checks the memory that this and the next `cost` take.
//
//   tsx bench/import.ts [--megabytes 100,1000]
import { appendFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { check, command, emptyHome, PEAK, peakMiB } from './harness.js';

const MAX_MIB = 300;
/** `cost` holds the figures of one session's requests in memory. For more steps than this, its peak is only shown. */
const MAX_STEPS_FOR_COST = 40_000;

const { values: flags } = parseArgs({ options: { megabytes: { type: 'string', default: '100,1000' } } });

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
for (const megabytes of flags.megabytes.split(',').map(Number)) {
  const { file, steps } = write(megabytes);
  const verbatim = command();
  const imported = await verbatim(['import', file], PEAK);
  const cost = await verbatim(['cost', '--json'], PEAK);
  const importMiB = peakMiB(imported.stderr);
  const costMiB = peakMiB(cost.stderr);
  rows.push({ megabytes, steps, importMs: Math.round(imported.ms), importMiB, costMs: Math.round(cost.ms), costMiB });

  check(JSON.parse(cost.stdout).total.requests === steps, `${megabytes} MB in one log: cost counts every step`);
  check(importMiB < MAX_MIB, `${megabytes} MB in one log: the import stays under ${MAX_MIB} MiB`);
  if (steps <= MAX_STEPS_FOR_COST)
    check(costMiB < MAX_MIB, `${megabytes} MB in one log: cost stays under ${MAX_MIB} MiB`);
}
console.table(rows);
