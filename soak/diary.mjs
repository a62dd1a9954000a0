// What the user of one session has done and seen, kept outside the store and through kills.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';

/** A kill can cut a note short, and then it lacks its full stop. */
export const writeNote = (path, note) => appendFileSync(path, `\n${JSON.stringify(note)}\t.`);

export function readDiary(path) {
  const notes = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : [];
  return notes.filter((line) => line.endsWith('\t.')).map((line) => JSON.parse(line.slice(0, -1)));
}
