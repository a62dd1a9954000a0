import { imagesOf } from '../../../events/content.js';
import type { InputItem } from '../../views/chat/chat.js';
import type { TerminalApp } from '../app.js';

/** Moves a message that the agent has not read yet out of the queue, and into the prompt. */
export async function takeBack({ sessions, display: { input }, current }: TerminalApp, queued: InputItem) {
  const { id } = current;
  const images = await Promise.all(imagesOf(queued.content).map(({ blob }) => sessions.feed.blob(id, blob)));
  const { text } = await sessions.withdrawMessage(id, queued.seq);

  // A message that was typed here comes back as it was typed, with its pastes folded and its images in their places.
  const { history, attachments } = input.getSnapshot().context;
  const asTyped = history.find((typed) => {
    const sent = attachments.unfold(typed);
    return sent.text === text && sent.images.length === images.length;
  });
  input.trigger.returned({ text: asTyped ?? [text, ...images.map((image) => attachments.addImage(image))].join(' ') });
}
