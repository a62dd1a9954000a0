import { use } from 'react';
import { Link } from 'wouter';
import { parseObject } from '../../../src/events/json.js';
import type { AgentReport } from '../../../src/frontends/views/calls/call-texts.js';
import type { CallItem } from '../../../src/frontends/views/chat/chat.js';
import type { WorkChild } from '../../../src/frontends/views/chat/work.js';
import { oneLine } from '../../../src/frontends/views/text.js';
import { StatusDot } from '../../components/feedback.js';
import { Folded } from '../../components/text.js';
import { Markdown } from '../markdown.js';
import { LiveContext } from './live-context.js';

const REPORT_LINES = 20;
const MAX_WIDTH = 160;

/** Shows what another agent has said, with a link to it. */
export function Report({ session, status, text }: AgentReport) {
  return (
    <div className="report">
      <small>
        From <Link href={`/s/${session}`}>agent {session}</Link>
        {status && ` · ${status}`}
      </small>
      <Folded text={text} lines={REPORT_LINES}>
        {(shown) => <Markdown text={shown} />}
      </Folded>
    </div>
  );
}

/** Shows a child on one line, with what it is doing. */
export function ChildLine({ child: { id, title, name, status, activity } }: { child: WorkChild }) {
  return (
    <p className="child">
      <StatusDot status={status} />
      <Link href={`/s/${id}`}>{oneLine(name ? `${name}: ${title}` : title || `Agent ${id}`, MAX_WIDTH)}</Link>
      <code>{oneLine(activity ?? status, MAX_WIDTH)}</code>
    </p>
  );
}

/** Shows the child that a call waits for. No event of the parent names that child yet, but its title is the task. */
export function WorkingChild({ item }: { item: CallItem }) {
  const task = oneLine(String(parseObject(item.call.arguments)?.task ?? ''), MAX_WIDTH);
  const child = use(LiveContext).work?.children.findLast(
    ({ depth, status, title }) =>
      depth === 1 && status === 'running' && title !== '' && task.startsWith(oneLine(title).replace(/…$/, '')),
  );
  return child && <ChildLine child={child} />;
}
