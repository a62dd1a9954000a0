import type { ProposedChange } from '../../events/approval-answer.js';
import type { World } from '../../seams/world.js';
import { readTextFile } from './read-text-file.js';

/** What creating or replacing a file would change. */
export async function previewReplacement(world: World, path: string, after: string): Promise<ProposedChange> {
  const before = (await world.exists(path)) ? await readTextFile(world, path) : null;
  return { path, before, after };
}

/** What an edit would make of a file as it is now. */
export async function previewEdit(
  world: World,
  path: string,
  change: (text: string) => { text: string } | Promise<{ text: string }>,
): Promise<ProposedChange> {
  const before = await readTextFile(world, path);
  const { text: after } = await change(before);
  return { path, before, after };
}
