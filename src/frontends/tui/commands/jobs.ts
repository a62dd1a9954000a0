import { workLines } from '../../views/chat/work.js';
import { styled } from '../../views/layout.js';
import type { TerminalApp } from '../app.js';
import { outputLines } from '../output/command-output.js';
import { indent } from '../output/transcript.js';

const MAX_OUTPUT_CHARACTERS = 2000;
const MAX_OUTPUT_WIDTH = 400;

/** Lists the session's jobs, agents and todo list. With `stop` or `output`, it acts on a job. */
export async function jobs(app: TerminalApp, text: string): Promise<void> {
  const [action = '', id] = text.split(/\s+/);
  if (action === '') return listWork(app);
  if (action === 'stop') return stopJob(app, id);
  if (action === 'output') return showJobOutput(app, id);
  throw new Error('Type /jobs, /jobs output or /jobs stop.');
}

async function listWork({ sessions, display, current }: TerminalApp): Promise<void> {
  const work = await sessions.work.read(current.id);
  const advice = styled('dim', '/jobs output shows what a job has written, and /jobs stop ends one.');
  display.print([...workLines(work), ...(work.jobs.length > 0 ? [advice] : [])]);
}

async function stopJob(app: TerminalApp, id: string | undefined): Promise<void> {
  const job = await findJob(app, id, 'Stop which job?');
  if (!job) return;
  if (job.output.ending) throw new Error(`${job.id} has ended already.`);

  await app.sessions.stopJob(app.current.id, job.id);
  app.display.printNote(`Stopped ${job.id}.`);
}

async function showJobOutput(app: TerminalApp, id: string | undefined): Promise<void> {
  const job = await findJob(app, id, 'Show the output of which job?');
  if (!job) return;

  // Masking comes before cutting, which could leave half a key.
  const output = app.sessions.mask(job.output.peekAtEnd(Infinity)).slice(-MAX_OUTPUT_CHARACTERS);
  if (!output) return app.display.printNote(`${job.id} has written nothing since the agent last looked.`);
  const heading = styled('bold', `${job.id}, since the agent last looked:`);
  app.display.print([heading, ...indent(outputLines(output, undefined, MAX_OUTPUT_WIDTH))]);
}

/** Without an id, the user picks a job. */
async function findJob({ sessions, display, current }: TerminalApp, id: string | undefined, title: string) {
  const { jobs: all } = await sessions.acquire(current.id);
  if (all.length === 0) throw new Error('This session has no jobs.');

  const options = all.toReversed().map((job) => ({ value: job.id, hint: sessions.mask(job.command) }));
  const chosen = id ?? (await display.ask({ title, options }));
  const job = all.find((one) => one.id === chosen);
  if (chosen && !job) throw new Error(`This session has no job ${chosen}. /jobs lists them.`);
  return job;
}
