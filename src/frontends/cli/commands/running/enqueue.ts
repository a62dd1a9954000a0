import { Option } from 'commander';
import type { TurnOutcome } from '../../../../core/turn/open-turn.js';
import { VerbatimError } from '../../../../events/errors.js';
import { counted } from '../../../../events/texts.js';
import type { Queue } from '../../../../providers/store/postgres/queue.js';
import type { RuntimeInternals } from '../../../../runtime/runtime.js';
import { awaitResults } from '../../../../workers/results.js';
import { prepareTaskFile } from '../../../../workers/task-file.js';
import { type PreparedTask, prepareTask, type Task, type Ticket } from '../../../../workers/tasks.js';
import { describeCost } from '../../../views/describe.js';
import { describeApproval } from '../../../views/reports/approvals.js';
import { ATTACH_FLAG, collect, JSON_FLAG, type JsonFlag, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { addInputFileFlags } from '../../input-files.js';
import { INTERRUPTED, onInterrupt } from '../../interrupt.js';
import { WAITING } from '../../one-turn.js';
import { drawBar, eraseBar } from '../../output/progress-bar.js';
import { print, printJson, report } from '../../output/terminal.js';
import { PROMPT_ARGUMENT, STDIN_ARGUMENT, withPrompt } from '../../prompt.js';
import { addTurnFlags, withResets } from '../../setting-flags.js';
import { withQueue } from '../../with-queue.js';

export const enqueueCommand: CommandDefinition = {
  name: 'enqueue',
  description: 'leave a prompt, or a file of them, for the workers; needs PostgreSQL',
  declare: (command) =>
    addInputFileFlags(addTurnFlags(command))
      .argument(...PROMPT_ARGUMENT)
      .argument(...STDIN_ARGUMENT)
      .option('--file <tasks>', 'JSON Lines, each with a prompt and any settings of its own; "-" is stdin')
      .option('--wait', "show progress, and print each task's result")
      .option(...ATTACH_FLAG, collect)
      .addOption(new Option('--resume <session>', `follow up a session: ${SESSION}`).conflicts('continue'))
      .option('--continue', 'follow up the latest session in the workspace')
      .option('--cwd <dir>', 'the workspace, at a path that the workers share (default: this folder)')
      .option(...JSON_FLAG),
  action: enqueue,
};

interface EnqueueFlags extends Omit<Task, 'prompt'>, JsonFlag {
  file?: string;
  wait?: boolean;
  trustProject?: boolean;
  durability?: string;
}

async function enqueue(prompt: string | undefined, dash: string | undefined, flags: EnqueueFlags): Promise<number> {
  const { json, wait, file, trustProject, durability: _unused, ...settings } = withResets(flags);
  if (trustProject) throw new VerbatimError('usage', 'Trust is the worker’s to give: verbatim worker --trust-project');
  if (file !== undefined && prompt !== undefined) throw new VerbatimError('usage', 'Give either a prompt or --file.');

  return withQueue({ isWorker: false }, async (internals, queue) => {
    const tasks =
      file === undefined
        ? [await withPrompt({ prompt, dash }, (text) => prepareTask(internals.services, { ...settings, prompt: text }))]
        : await prepareTaskFile(internals.services, file, settings);

    const signal = onInterrupt();
    const tickets = await submitAll(queue, tasks, { signal, printsIds: !json && !wait });
    if (wait) return waitForAll(internals, tickets, { signal, json });

    if (json) printJson({ sessions: sessionIds(tickets) });
    return signal.aborted ? INTERRUPTED : 0;
  });
}

/** Stores and enqueues the tasks in order. If it stops early, it says which of them were enqueued. */
async function submitAll(
  queue: Queue,
  tasks: PreparedTask[],
  { signal, printsIds }: { signal: AbortSignal; printsIds: boolean },
): Promise<Ticket[]> {
  const tickets: Ticket[] = [];
  try {
    for (const task of tasks) {
      if (signal.aborted) break;
      // The check comes first, so that a worker finds the session even if this process dies right after storing it.
      await queue.scheduleCheck(task.session);
      await task.write();
      await queue.scheduleNow(task.session);
      tickets.push(task);
      if (printsIds) print(task.session);
    }
  } finally {
    if (tickets.length < tasks.length && tasks.length > 1) {
      const ids = sessionIds(tickets).join(' ');
      report(`Only the first ${tickets.length} of ${tasks.length} tasks were enqueued: ${ids}`);
    }
  }
  return tickets;
}

async function waitForAll(
  internals: RuntimeInternals,
  tickets: Ticket[],
  { signal, json }: JsonFlag & { signal: AbortSignal },
): Promise<number> {
  const total = tickets.length;
  report(`Waiting for ${counted(total, 'task')}. "verbatim worker" runs them; Ctrl-C ends only the wait.`);

  const pending = new Set(tickets);
  const results = await awaitResults(internals, tickets, {
    signal,
    onResult(result, ticket) {
      pending.delete(ticket);
      if (!json) printResult(result);
    },
    onProgress: ({ done, running }) => drawBar(done / total, `${done}/${total}, ${running} running`),
  }).finally(() => {
    eraseBar();
    if (pending.size > 0) report(`These are left to the workers: ${sessionIds([...pending]).join(' ')}`);
  });

  const completed = results.filter((result) => result?.status === 'completed').length;
  const waiting = results.filter((result) => result?.status === 'waiting').length;
  const aboutWaiting = waiting > 0 ? ` ${waiting} stopped for "verbatim answer".` : '';
  if (json) printJson({ sessions: sessionIds(tickets), results });
  else report(`${completed} of ${counted(total, 'task')} completed.${aboutWaiting}`);

  if (signal.aborted) return INTERRUPTED;
  if (completed + waiting < total) return 1;
  return waiting > 0 ? WAITING : 0;
}

function printResult(result: TurnOutcome): void {
  const { session, status, text, error, usage } = result;
  const details = status === 'waiting' ? result.approvals.map(describeApproval).join('\n') : (error?.message ?? text);
  const indented = details.trimEnd().replace(/^/gm, '  ');
  eraseBar();
  print(`${session} ${status}, ${describeCost(usage.usd)}\n${indented}`);
}

function sessionIds(tickets: Ticket[]): string[] {
  return tickets.map(({ session }) => session);
}
