import type { Event } from '../../events/vocabulary.js';

/** The ids of the user's own commands that have started and not ended. A fork inherits them, so that it can end them. */
export type ShellCommands = Set<string>;

/** Folds one event in. */
export function evolveShellCommands(running: ShellCommands, event: Event): void {
  if (event.type === 'shell/started') running.add(event.data.id);
  else if (event.type === 'shell/ended') running.delete(event.data.id);
}
