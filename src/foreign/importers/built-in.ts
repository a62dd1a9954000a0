import { VerbatimError } from '../../events/errors.js';
import type { Importer } from '../../seams/importer.js';
import { claudeCode } from './formats/claude-code.js';
import { codex } from './formats/codex.js';
import { dsh } from './formats/dsh.js';
import { geminiCli } from './formats/gemini-cli.js';
import { opencode } from './formats/opencode.js';
import { pi } from './formats/pi.js';

/** The importers that come with Verbatim. A new one is a file in `formats/` and an entry here. */
export const BUILT_IN_IMPORTERS: Importer[] = [dsh, claudeCode, codex, pi, opencode, geminiCli];

/** A plugin may have taken these names before they were built in, and it keeps them. */
const NAMES_THAT_GIVE_WAY = [geminiCli.name];

/** The built-in importers, and then those of plugins. Session ids derive from an importer's name, so none may repeat. */
export function withBuiltInImporters(pluginImporters: Importer[]): Importer[] {
  const isTaken = (builtIn: Importer) => pluginImporters.some(({ name }) => name === builtIn.name);
  const rival = BUILT_IN_IMPORTERS.find((builtIn) => isTaken(builtIn) && !NAMES_THAT_GIVE_WAY.includes(builtIn.name));
  if (rival) throw new VerbatimError('plugin', `A plugin's importer has the built-in name "${rival.name}". Rename it.`);
  return [...BUILT_IN_IMPORTERS.filter((builtIn) => !isTaken(builtIn)), ...pluginImporters];
}

/** Names the importers' programs in a sentence, as in "Codex, Pi or OpenCode". */
export function listPrograms(importers: Importer[]): string {
  const titles = importers.map(({ title }) => title);
  return `${titles.slice(0, -1).join(', ')} or ${titles.at(-1)}`;
}
