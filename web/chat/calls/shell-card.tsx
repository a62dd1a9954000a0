import { use } from 'react';
import type { ShellItem } from '../../../src/frontends/views/chat/chat.js';
import { escapeControls } from '../../../src/frontends/views/text.js';
import { StatusDot } from '../../components/feedback.js';
import { LiveContext } from './live-context.js';
import { Output, RunningOutput } from './output.js';

/** Shows a command that the user has run with `!`. */
export function ShellCard({ item: { id, command, result } }: { item: ShellItem }) {
  return (
    <div className="card own-command">
      <div className="title">
        {result ? <StatusDot status={endedStatus(result)} /> : <UnfinishedDot />}
        <code>! {escapeControls(command)}</code>
        <small>{result?.ending}</small>
      </div>
      <div className="body progress">
        {result ? result.output.trim() && <Output text={result.output} /> : <RunningOutput id={id} />}
      </div>
    </div>
  );
}

function endedStatus({ ending, isError }: NonNullable<ShellItem['result']>): string {
  if (ending === 'stopped') return 'cancelled';
  return isError ? 'failed' : 'completed';
}

function UnfinishedDot() {
  return <StatusDot status={use(LiveContext).isAlive ? 'running' : 'interrupted'} />;
}
