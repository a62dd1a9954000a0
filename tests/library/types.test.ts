import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/rig.js';
import { scratch } from '../support/scratch.js';

const PROGRAM = `
import { createRuntime, defineTool, type Session, type SessionOptions, type TurnResult, z } from './verbatim/dist/types/index.js';

type Ended = 'completed' | 'failed' | 'cancelled' | 'limit';
declare const options: SessionOptions;
const runtime = await createRuntime();
const output = z.object({ cents: z.int() });

// A program that does not ask to wait has no further status to handle.
declare const stored: TurnResult;
const session: Session = await runtime.open(options);
stored.status satisfies Ended;
(await runtime.run('Go.', options)).status satisfies Ended;
(await runtime.run('Go.', { output })).status satisfies Ended;
(await runtime.resume('last')).status satisfies Ended;
(await session.run('Go.')).status satisfies Ended;

const patient = { waitForApproval: true, output };
for (const result of [
  await runtime.run('Go.', patient),
  await runtime.stream('Go.', patient).result,
  await runtime.resume('last', patient),
  await (await runtime.open(patient)).run('Go.'),
]) {
  if (result.status === 'waiting') result.approvals[0]?.id satisfies string | undefined;
  if (result.status === 'completed') result.output.cents satisfies number;
}
// @ts-expect-error
(await runtime.run('Go.', { waitForApproval: true })).status satisfies Ended;
// @ts-expect-error
await runtime.run('Go.', { waitForApproval: true, sytem: 'A misspelt option.' });

interface Order {
  id: number;
}
declare const order: Order;
const tool = { name: 'tool', description: 'A tool.', input: z.object({}) };
defineTool({ ...tool, run: () => order });
defineTool({ ...tool, run: async () => [order] });
defineTool({ ...tool, run: async () => {} });
// @ts-expect-error
defineTool({ ...tool, run: () => ({ text: 7 }) });
`;

test('only a program that gives waitForApproval sees the status "waiting", and results keep their types', () => {
  const cwd = scratch({ 'program.mts': PROGRAM });
  symlinkSync(ROOT, join(cwd, 'verbatim'));
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
  const flags = '--noEmit --strict --skipLibCheck --module nodenext --types node program.mts'.split(' ');
  const { status, stdout } = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', ...flags], {
    cwd,
    encoding: 'utf8',
  });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});
