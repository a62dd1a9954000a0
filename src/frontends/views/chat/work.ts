import { counted } from '../../../events/texts.js';
import type { Status } from '../../../projections/session/summary.js';
import { type Line, styled } from '../layout.js';
import { oneLine } from '../text.js';

/** A command that the model has started in the background. */
export interface WorkJob {
  id: string;
  command: string;
  startedAt: string;
  /** How the job ended. It is missing while the job runs. */
  ending?: string;
}

/** A descendant of the session. */
export interface WorkChild {
  id: string;
  title: string;
  /** The name of a named agent. */
  name?: string;
  /** A child of the session itself has depth 1. */
  depth: number;
  status: Status;
  /** The latest call of a child that runs in this process. */
  activity?: string;
}

export interface TodoItem {
  text: string;
  status: 'open' | 'doing' | 'done';
}

/** What a session has under way beside its conversation. */
export interface Work {
  jobs: WorkJob[];
  children: WorkChild[];
  todo: TodoItem[];
}

const MAX_WIDTH = 100;
const TODO_LINE = /^- \[(open|doing|done)\] (.*)$/gm;

/** The sign before an item of a todo list. */
export const TODO_MARKS = { open: '☐', doing: '▸', done: '☑' };

/** Reads the items out of the note in which the model is shown its todo list. */
export function parseTodoNote(note: string): TodoItem[] {
  return [...note.matchAll(TODO_LINE)].map(([, status, text = '']) => ({ text, status: status as TodoItem['status'] }));
}

/** Sums up what is still under way, such as "1 job · 2 agents · 3 of 5 done". The text is empty if nothing is. */
export function describeWork({ jobs, children, todo }: Work): string {
  const runningJobs = jobs.filter(({ ending }) => ending === undefined).length;
  const runningAgents = children.filter(({ status }) => status === 'running').length;
  const done = todo.filter(({ status }) => status === 'done').length;

  const facts: string[] = [];
  if (runningJobs > 0) facts.push(counted(runningJobs, 'job'));
  if (runningAgents > 0) facts.push(counted(runningAgents, 'agent'));
  if (done < todo.length) facts.push(`${done} of ${todo.length} done`);
  return facts.join(' · ');
}

/** Lists all of a session's work for a terminal. */
export function workLines({ jobs, children, todo }: Work): Line[] {
  const lines = [
    ...section('Jobs', jobs.map(jobLine)),
    ...section('Agents', children.map(childLine)),
    ...section('Todo', todo.map(todoLine)),
  ];
  return lines.length > 0 ? lines : [styled('dim', 'There are no jobs, agents or todo items.')];
}

const section = (title: string, lines: Line[]): Line[] => (lines.length > 0 ? [styled('bold', title), ...lines] : []);

function jobLine({ id, command, ending }: WorkJob): Line {
  const state = ending === undefined ? styled('green', 'running') : styled('dim', oneLine(ending, MAX_WIDTH));
  return [`  ${id}  `, state, `  ${oneLine(command, MAX_WIDTH)}`];
}

function childLine({ id, title, depth, status, activity }: WorkChild): Line {
  const state = styled(status === 'running' ? 'green' : 'dim', status);
  const doing = styled('dim', activity ? ` · ${oneLine(activity, MAX_WIDTH)}` : '');
  return [`${'  '.repeat(depth)}${id}  `, state, `  ${oneLine(title, MAX_WIDTH)}`, doing];
}

/** One item of a todo list, for a terminal. */
export function todoLine({ text, status }: TodoItem): Line {
  const line = `  ${TODO_MARKS[status]} ${oneLine(text, MAX_WIDTH)}`;
  return status === 'done' ? styled('dim', line) : line;
}
