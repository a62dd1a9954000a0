import * as z from 'zod';
import { defineTool } from '../../seams/define-tool.js';
import { OutputCapture } from '../output/output-capture.js';
import { startJob } from './jobs.js';
import { sleeps } from './sleeps.js';

const DEFAULT_SECONDS = 120;

/** Runs a command in a fresh shell, or starts it as a background job. */
export const bash = defineTool({
  name: 'bash',
  description:
    'Run a bash command and get its output and errors. Each call starts afresh in the workspace, so cd and variables do not carry over. ' +
    'There is no terminal or input.',
  access: 'run',
  escalates: true,
  input: z.strictObject({
    command: z.string().min(1),
    timeout_seconds: z.number().positive().max(3600).optional().describe(`Default ${DEFAULT_SECONDS}`),
    background: z.boolean().optional().describe('Leave it running as a job, as for a server'),
  }),
  async run({ command, timeout_seconds, background }, context) {
    if (background) return startJob(context, command, timeout_seconds);

    const { world, signal, gate, showOutput } = context;
    const seconds = timeout_seconds ?? DEFAULT_SECONDS;
    const capture = new OutputCapture();
    const onOutput = (chunk: Buffer) => {
      capture.add(chunk);
      showOutput?.(chunk);
    };
    const exit = await world.exec({ command, timeoutMs: seconds * 1000, signal, gate, onOutput });

    const failure = (note: string) => ({ ...capture.toOutput(note), isError: true });
    switch (exit.ended) {
      case 'exit': {
        const output = exit.code === 0 ? capture.toOutput() : failure(`exit code ${exit.code}`);
        return { ...output, isWaiting: sleeps(command) };
      }
      case 'timeout':
        return failure(`timed out after ${seconds} s`);
      case 'cancel':
        return failure('cancelled');
    }
  },
});
