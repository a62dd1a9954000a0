import { Link } from 'wouter';
import { counted } from '../../src/events/texts.js';
import type { EventOf } from '../../src/events/vocabulary.js';
import { formatCount } from '../../src/frontends/views/layout.js';
import { oneLine } from '../../src/frontends/views/text.js';
import type { CompactedMessage } from '../../src/projections/questions/compaction.js';
import { Loaded } from '../components/feedback.js';
import type { SessionPaths } from '../data/use-live-session.js';
import { useResource } from '../data/use-resource.js';
import { sum } from '../usage/amounts.js';
import { Panel, ShareTable } from '../usage/parts.js';

/** Shows which messages a compaction kept as they were, and which it replaced by its summary. */
export function Compaction({ session, event }: { session: SessionPaths; event: EventOf<'history/compacted'> }) {
  const resource = useResource<CompactedMessage[]>(`${session.apiPath}/compactions/${event.seq}`);
  const { tokens } = event.data;

  return (
    <Loaded from={resource}>
      {(messages) => {
        const shared = { href: session.href, total: sum(messages.map(({ characters }) => characters)) };
        return (
          <>
            <p>
              The model now sees this summary in place of the dropped messages, which stay in the log.
              {tokens &&
                ` The context went from about ${formatCount(tokens.before)} to ${formatCount(tokens.after)} tokens.`}
            </p>
            <Messages {...shared} title="Kept word for word" messages={messages.filter(({ isKept }) => isKept)} />
            <Messages {...shared} title="Dropped" messages={messages.filter(({ isKept }) => !isKept)} />
          </>
        );
      }}
    </Loaded>
  );
}

interface MessagesProps {
  title: string;
  messages: CompactedMessage[];
  href: string;
  /** The characters of the whole history. */
  total: number;
}

function Messages({ title, messages, href, total }: MessagesProps) {
  const toRow = ({ seq, label, excerpt, characters }: CompactedMessage) => ({
    key: String(seq),
    name: <Link href={`${href}/event/${seq}`}>{oneLine(label)}</Link>,
    note: oneLine(excerpt) + (characters > excerpt.length ? '…' : ''),
    share: characters / total,
    cells: [String(seq), formatCount(characters)],
  });

  return (
    <Panel title={title} tools={<small>{counted(messages.length, 'message')}</small>}>
      {messages.length > 0 && (
        <ShareTable columns={['Message', 'Event', 'Characters']} items={messages} toRow={toRow} />
      )}
    </Panel>
  );
}
