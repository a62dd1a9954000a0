import { describeWork } from '../../src/frontends/views/chat/work.js';
import { oneLine } from '../../src/frontends/views/text.js';
import { StatusDot } from '../components/feedback.js';
import { post } from '../data/api.js';
import type { Action } from '../data/use-action.js';
import type { LiveSession } from '../data/use-live-session.js';
import { focusComposer } from './box/focus.js';
import { ChildLine } from './calls/agents.js';
import { TodoList } from './todo-list.js';

const MAX_COMMAND_WIDTH = 200;

/** Sums up the running jobs, the working children and the todo list in a line, which opens to all of them. */
export function WorkList({ session: { apiPath, work }, action }: { session: LiveSession; action: Action }) {
  const summary = work && describeWork(work);
  if (!summary) return null;

  function stopJob(job: string): void {
    focusComposer();
    void action.run(() => post(`${apiPath}/stop-job`, { job }));
  }

  const doing = work.todo.find(({ status }) => status === 'doing');
  return (
    <details className="work">
      <summary>
        {summary}
        {doing && ` · ${oneLine(doing.text, MAX_COMMAND_WIDTH)}`}
      </summary>
      <div>
        {work.jobs
          .filter(({ ending }) => !ending)
          .map(({ id, command }) => (
            <p key={id} className="child">
              <StatusDot status="running" /> <code>{oneLine(command, MAX_COMMAND_WIDTH)}</code>
              <button type="button" className="link" onClick={() => stopJob(id)}>
                Stop job
              </button>
            </p>
          ))}
        {work.children
          .filter(({ status }) => status === 'running')
          .map((child) => (
            <ChildLine key={child.id} child={child} />
          ))}
        <TodoList todo={work.todo} />
      </div>
    </details>
  );
}
