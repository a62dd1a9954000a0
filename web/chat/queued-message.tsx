import { imagesOf } from '../../src/events/content.js';
import type { InputItem } from '../../src/frontends/views/chat/chat.js';
import { post, urlWithToken } from '../data/api.js';
import type { Action } from '../data/use-action.js';
import type { LiveSession } from '../data/use-live-session.js';
import { focusComposer } from './box/focus.js';
import { putBack } from './box/unsent.js';
import { ChatItemView } from './chat-item.js';

/** A message that no step has taken yet, and that the user can still take back. */
export function QueuedMessage({ item, session, action }: { item: InputItem; session: LiveSession; action: Action }) {
  const { id, apiPath, href, presence } = session;

  function withdraw(): Promise<{ text: string }> {
    focusComposer();
    return post(`${apiPath}/withdraw`, { seq: item.seq });
  }

  async function edit(): Promise<void> {
    const images = await downloadImages(apiPath, item);
    const { text } = await withdraw();
    putBack(id, { text, images });
  }

  return (
    <div className="waiting">
      <ChatItemView item={item} apiPath={apiPath} href={href} />
      <div className="row">
        <small>{presence?.status === 'running' ? 'Waits for the next step' : 'Goes with your next message'}</small>
        {presence?.holder !== 'other' && (
          <>
            <button type="button" className="link" onClick={() => action.run(edit)}>
              Edit
            </button>
            <button type="button" className="link" onClick={() => action.run(withdraw)}>
              Withdraw
            </button>
          </>
        )}
      </div>
    </div>
  );
}

function downloadImages(apiPath: string, { seq, content }: InputItem): Promise<File[]> {
  const downloads = imagesOf(content).map(async ({ blob, mediaType }, index) => {
    const response = await fetch(urlWithToken(`${apiPath}/events/${seq}/blobs/${blob.sha256}`));
    if (!response.ok) throw new Error('An image of that message could not be loaded, so it still waits.');
    return new File([await response.blob()], `Image ${index + 1}`, { type: mediaType });
  });
  return Promise.all(downloads);
}
