const TITLE_CHARACTERS = 80;
/** Only this much of a prompt is read for its title, so that a huge prompt costs nothing here. */
const TITLE_SOURCE_CHARACTERS = 1000;
const SPACE_OR_NUL = /[\s\0]+/g;

/** Makes a session's title of a text: its start, on one line. */
export function titleFrom(text: string): string {
  const start = text.trimStart().slice(0, TITLE_SOURCE_CHARACTERS);
  const line = start.replace(SPACE_OR_NUL, ' ').trim().toWellFormed();
  return [...line].slice(0, TITLE_CHARACTERS).join('');
}
