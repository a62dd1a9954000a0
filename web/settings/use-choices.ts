import type { Choices } from '../../src/frontends/preferences/preferences.js';
import { query } from '../data/api.js';
import { type Resource, useResource } from '../data/use-resource.js';

/**
 * Loads what a session would get in a folder and with a preset, since either can change the defaults. If that fails,
 * the usual choices come with the error, so that the user can pick another.
 */
export function useChoices({ cwd, preset }: { cwd?: string; preset?: string }): Resource<Choices> {
  const usual = useResource<Choices>('/choices');
  const chosen = useResource<Choices>(cwd || preset ? `/choices${query({ cwd, preset })}` : undefined);
  if (!cwd && !preset) return usual;
  return { ...chosen, value: chosen.value ?? usual.value };
}
