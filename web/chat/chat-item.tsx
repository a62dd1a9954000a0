import { memo } from 'react';
import { Link } from 'wouter';
import { textOf } from '../../src/events/content.js';
import type { ChatItem, InputItem, NoticeItem, ReplyItem } from '../../src/frontends/views/chat.js';
import { escapeControls } from '../../src/frontends/views/text.js';
import { Images } from '../components/images.js';
import { Folded } from '../components/text.js';
import type { SessionPaths } from '../data/use-live-session.js';
import { TurnChanges } from '../files/turn-changes.js';
import { CallCard } from './call-card.js';
import { Markdown } from './markdown.js';

const INPUT_LINES = 20;
const SESSION_ID = /^[0-9a-z]+$/;
const NOTICE_CLASSES: Record<NoticeItem['kind'], string> = { notice: 'notice', warning: 'note', error: 'problem' };

interface ItemProps extends SessionPaths {
  item: ChatItem;
}

/** Shows one entry of the conversation. */
export const ChatItemView = memo(ItemByKind, isUnchanged);

/** The items are built anew with each event, but only a call without a result can have changed. */
function isUnchanged({ item: previous }: ItemProps, { item }: ItemProps): boolean {
  const wasRunning = previous.kind === 'call' && !previous.result;
  return previous.key === item.key && !wasRunning;
}

function ItemByKind({ item, apiPath, href }: ItemProps) {
  switch (item.kind) {
    case 'input':
      return <Message item={item} apiPath={apiPath} />;
    case 'text':
      return <Reply item={item} href={href} />;
    case 'reasoning':
      return <Reasoning text={item.text} />;
    case 'call':
      return <CallCard item={item} apiPath={apiPath} href={href} />;
    case 'shell':
      return <pre>{`! ${item.command}\n${item.result?.output ?? ''}`}</pre>;
    case 'changes':
      return <TurnChanges end={item.seq} apiPath={apiPath} href={href} />;
    case 'notice':
    case 'warning':
    case 'error':
      return <Notice item={item} />;
  }
}

/** Shows the model's reasoning, folded unless `isOpen`. */
export function Reasoning({ text, isOpen }: { text: string; isOpen?: boolean }) {
  return (
    <details className="reasoning" open={isOpen}>
      <summary>Reasoning</summary>
      <p>{escapeControls(text)}</p>
    </details>
  );
}

function Message({ item: { seq, content, from }, apiPath }: { item: InputItem; apiPath: string }) {
  return (
    <div className={from ? 'input report' : 'input'}>
      {from && <Sender from={from} />}
      <Folded text={textOf(content)} lines={INPUT_LINES}>
        {(shown) => <p>{escapeControls(shown)}</p>}
      </Folded>
      <Images apiPath={apiPath} seq={seq} content={content} />
    </div>
  );
}

function Sender({ from }: { from: string }) {
  const isAgent = SESSION_ID.test(from) && from !== 'core';
  return <small>From {isAgent ? <Link href={`/s/${from}`}>agent {from}</Link> : from}</small>;
}

function Reply({ item: { text, request }, href }: { item: ReplyItem; href: string }) {
  return (
    <article className="reply">
      <Markdown text={text} />
      {request && (
        <Link className="aside" href={`${href}/request/${request}`} title="What the model saw">
          request {request}
        </Link>
      )}
    </article>
  );
}

function Notice({ item: { kind, text, session } }: { item: NoticeItem }) {
  return (
    <p className={NOTICE_CLASSES[kind]}>
      {escapeControls(text)} {session && <Link href={`/s/${session}`}>Open it</Link>}
    </p>
  );
}
