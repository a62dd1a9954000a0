import { type Atom, createAtom } from '@xstate/store';

/** A longer text is not saved, because the browser's storage holds only a few million characters. */
const MAX_SAVED_LENGTH = 1_000_000;

/** What is in a message box. */
export interface Message {
  text: string;
  images: File[];
}

export const NO_MESSAGE: Message = { text: '', images: [] };

const byBox = new Map<string, Atom<Message>>();

/** Holds what is in the message box with this key. The text outlives a reload, and the images a change of page. */
export function unsentMessage(storageKey: string): Atom<Message> {
  const known = byBox.get(storageKey);
  if (known) return known;

  const atom = createAtom({ ...NO_MESSAGE, text: sessionStorage.getItem(storageKey) ?? '' });
  atom.subscribe(({ text }) => sessionStorage.setItem(storageKey, text.length < MAX_SAVED_LENGTH ? text : ''));
  byBox.set(storageKey, atom);
  return atom;
}

/** Puts a message into a box, before whatever the user has written there since. */
export function putBack(storageKey: string, { text, images }: Message): void {
  unsentMessage(storageKey).set((present) => ({
    text: [text, present.text].filter(Boolean).join('\n'),
    images: [...images, ...present.images],
  }));
}
