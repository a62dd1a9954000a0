import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const BIN = fileURLToPath(new URL('../dist/cli/main.cjs', import.meta.url));

export type Reply = string | { name: string; input: object }[];

/** A scripted Chat Completions server. Unlike the tests' own it checks nothing, so that it adds little to a run. */
export async function serve(answer: (request: IncomingMessage) => Promise<Reply>, sandbox = 'off') {
  let count = 0;
  const server = createServer({ noDelay: true }, async (request, response) => {
    const reply = await answer(request);
    const call = ({ name, input }: Reply[number] & object, index: number) => ({
      ...{ index, id: `call_${++count}` },
      function: { name, arguments: JSON.stringify(input) },
    });
    const delta = typeof reply === 'string' ? { content: reply } : { tool_calls: reply.map(call) };
    const usage = { prompt_tokens: Math.ceil(Number(request.headers['content-length']) / 4), completion_tokens: 10 };
    const chunk = { choices: [{ index: 0, delta, finish_reason: 'stop' }], usage };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return ['--model', 'compatible/scripted', '--base-url', baseUrl, '--sandbox', sandbox];
}

const SCRATCH = mkdtempSync(join(tmpdir(), 'verbatim-bench-'));
process.once('exit', () => rmSync(SCRATCH, { recursive: true, force: true }));

export const emptyHome = (): string => mkdtempSync(join(SCRATCH, 'home-'));

export const middle = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
export const median = (values: number[]): number => Math.round(middle(values));

/** The built command, by default with an empty home of its own. */
export function command(home = emptyHome(), bin = BIN) {
  let pid: number | undefined;
  const run = async (args: string[], nodeArgs: string[] = [], exitCodes = [0]) => {
    const start = performance.now();
    const child = spawn(process.execPath, [...nodeArgs, bin, ...args], {
      cwd: home,
      env: { HOME: home, PATH: process.env.PATH },
    });
    pid = child.pid;
    const [out, err, [code]] = await Promise.all([
      child.stdout.toArray(),
      child.stderr.toArray(),
      once(child, 'close'),
    ]);
    const [stdout, stderr] = [Buffer.concat(out).toString(), Buffer.concat(err).toString()];
    if (!exitCodes.includes(code)) throw new Error(`verbatim ${args[0]} exited with ${code}: ${stderr.slice(-500)}`);
    return { ms: performance.now() - start, stdout, stderr };
  };
  return Object.assign(run, { home, pid: () => pid });
}

/** With these arguments Node prints its peak memory as it exits, which `peakMiB` reads. They set no limit. */
export const PEAK = [
  '--import',
  `data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))`,
];
export const peakMiB = (stderr: string): number => Math.round(Number(stderr.match(/peak (\d+)/)?.[1]) / 1024);

export function check(holds: boolean, claim: string): void {
  console.log(`${holds ? 'ok    ' : 'FAILED'} ${claim}`);
  if (!holds) process.exitCode = 1;
}

/** Ends a part that lacks a program. */
export function skip(why: string): never {
  console.log(`skipped: ${why}`);
  process.exit(0);
}
