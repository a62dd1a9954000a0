import { memo, use, useState } from 'react';
import { Link } from 'wouter';
import { textOf } from '../../../src/events/content.js';
import { callText } from '../../../src/events/texts.js';
import { outputOf, reportsOf, startedAgent } from '../../../src/frontends/views/calls/call-texts.js';
import { shortTitle } from '../../../src/frontends/views/calls/call-titles.js';
import { type CallItem, wasStopped } from '../../../src/frontends/views/chat/chat.js';
import { editsFile } from '../../../src/frontends/views/files/edits.js';
import { oneLine } from '../../../src/frontends/views/text.js';
import { StatusDot } from '../../components/feedback.js';
import { formatDuration } from '../../components/figures.js';
import { Images } from '../../components/images.js';
import { PlainText } from '../../components/text.js';
import type { SessionPaths } from '../../data/use-live-session.js';
import { AppliedDiff, IntendedDiff } from '../../files/diff.js';
import { Report, WorkingChild } from './agents.js';
import { LiveContext } from './live-context.js';
import { Output, RunningOutput } from './output.js';

const MAX_NAME_WIDTH = 60;
const MAX_SUBJECT_WIDTH = 200;

const STATUS_BY_OUTCOME = { ok: 'completed', error: 'failed', refused: 'cancelled', interrupted: 'interrupted' };
const COMMAND_TOOLS = ['bash', 'job'];

interface CallProps extends SessionPaths {
  item: CallItem;
}

/** Shows a call on one line, which opens to its arguments or diff, the calls that it made, and its result. */
export function CallCard({ item, apiPath, href }: CallProps) {
  const { call, result } = item;
  const [isOpenByUser, setOpenByUser] = useState<boolean>();
  const isOpen = isOpenByUser ?? isOpenByDefault(item);
  const subject = shortTitle(call).slice(call.name.length);

  return (
    <div className="card">
      <button type="button" className="head" aria-expanded={isOpen} onClick={() => setOpenByUser(!isOpen)}>
        {result ? <StatusDot status={endedStatus(item, result.data.outcome)} /> : <UnfinishedDot item={item} />}
        <b>{oneLine(call.name, MAX_NAME_WIDTH)}</b>
        <code>{oneLine(subject, MAX_SUBJECT_WIDTH)}</code>
        <small>{result ? describeEnding(item) : <UnfinishedNote item={item} />}</small>
      </button>
      {isOpen && <CallDetails item={item} apiPath={apiPath} href={href} />}
      {!result && (
        <div className="body progress">
          <RunningOutput id={call.id} />
          {call.name === 'delegate' && <WorkingChild item={item} />}
        </div>
      )}
    </div>
  );
}

function CallDetails({ item, apiPath, href }: CallProps) {
  const { call, result, inner } = item;
  const { seq } = result ?? item;
  const isAppliedEdit = editsFile(call) && result?.data.outcome === 'ok';

  return (
    <div className="body">
      {!isAppliedEdit && <Arguments item={item} />}
      {inner?.map((innerCall) => (
        <InnerCallCard key={innerCall.key} item={innerCall} apiPath={apiPath} href={href} />
      ))}
      {!isAppliedEdit && <Result item={item} apiPath={apiPath} />}
      {result && (isAppliedEdit || call.name === 'bash') && <AppliedDiff item={item} apiPath={apiPath} />}
      {result && <Images apiPath={apiPath} seq={result.seq} content={result.data.content} />}
      <Link className="aside" href={`${href}/event/${seq}`}>
        event {seq}
      </Link>
    </div>
  );
}

function Arguments({ item: { call } }: { item: CallItem }) {
  if (editsFile(call)) return <IntendedDiff call={call} />;
  return (
    <div className="arguments">
      <PlainText text={callText(call).slice(call.name.length + 1)} />
    </div>
  );
}

function Result({ item, apiPath }: { item: CallItem; apiPath: string }) {
  const { call, result } = item;
  if (!result) return null;

  const agent = startedAgent(item);
  if (agent) return <Link href={`/s/${agent}`}>Open agent {agent}, which was started in the background</Link>;

  const reports = reportsOf(item);
  // biome-ignore lint/suspicious/noArrayIndexKey: one agent may report twice, and a result never changes.
  if (reports.length > 0) return reports.map((report, index) => <Report key={index} {...report} />);

  const { content, whole } = result.data;
  const wholePath = whole && `${apiPath}/events/${result.seq}/blobs/${whole.sha256}`;
  if (wholePath || COMMAND_TOOLS.includes(call.name)) return <Output text={outputOf(item)} wholePath={wholePath} />;
  return <PlainText text={textOf(content)} />;
}

/** A call can make thousands of others, and one that has its result never changes again. */
const InnerCallCard = memo(CallCard, (previous) => previous.item.result !== undefined);

/** An edit, a failure and what a child has said are shown open. So is a running call that makes other calls. */
function isOpenByDefault(item: CallItem): boolean {
  const { call, result, inner } = item;
  if (!result) return inner !== undefined;
  return result.data.outcome !== 'ok' || editsFile(call) || call.name === 'delegate';
}

function endedStatus(item: CallItem, outcome: keyof typeof STATUS_BY_OUTCOME): string {
  return wasStopped(item) ? 'cancelled' : STATUS_BY_OUTCOME[outcome];
}

function describeEnding(item: CallItem): string | undefined {
  const { started, result } = item;
  if (wasStopped(item)) return 'stopped';
  if (result?.data.outcome !== 'ok') return result?.data.outcome;
  return started && formatDuration(Date.parse(result.time) - Date.parse(started.time));
}

function UnfinishedDot({ item: { started } }: { item: CallItem }) {
  const { isAlive } = use(LiveContext);
  if (!started) return <StatusDot status="idle" />;
  return <StatusDot status={isAlive ? 'running' : 'interrupted'} />;
}

function UnfinishedNote({ item: { started, approval } }: { item: CallItem }) {
  const { isAlive } = use(LiveContext);
  if (approval) return 'needs approval';
  return started && !isAlive ? 'cut off' : null;
}
