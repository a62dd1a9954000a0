import { relative } from 'node:path';
import * as z from 'zod';
import type { Call } from '../../events/content.js';
import { parseObject } from '../../events/json.js';
import { definePlugin } from '../../kernel/plugin.js';
import { userHome } from '../../other-setups/locations.js';
import { isWithin } from '../../platform/files/path-ancestry.js';
import { context, type Moment, type Note } from '../../seams/prompt.js';
import type { World } from '../../seams/world.js';
import { findRoot, type SetupAccess } from '../shared/setup-folders.js';
import { AGENTS_MD, type InstructionFile } from './read-file.js';
import { InstructionSearch } from './search.js';
import type { InstructionOptions } from './site.js';

const MAX_PATH_LENGTH = 4096;

/** These fail on a folder. */
const FILE_TOOLS = ['read', 'edit', 'write'];

const config = z.strictObject({ userFile: z.string().optional() });

/** Shows the model the user's instructions, the project's, and those of the folders that its calls reach into. */
export function instructions(options: SetupAccess) {
  return definePlugin({
    id: 'agents-md',
    config,
    setup({ add, config: { userFile } }) {
      const reader = new InstructionReader({ ...options, userFile });
      add(context, { name: 'agents-md', notes: (moment) => reader.notes(moment) });
    },
  });
}

class InstructionReader {
  readonly #options: InstructionOptions;
  /** The search of each world's current turn. */
  readonly #searches = new WeakMap<World, InstructionSearch>();

  constructor(options: InstructionOptions) {
    this.#options = options;
  }

  async notes(moment: Moment): Promise<Note[]> {
    const { world, calls, outcome } = moment;
    if (!calls) return this.#startSearch(moment);

    // A turn that was resumed, or whose plugins were reloaded, has no search yet.
    const first = this.#searches.has(world) ? [] : await this.#startSearch(moment);
    const paths = calls.filter((call) => outcome(call) !== 'refused').flatMap((call) => pathOf(world, call));
    const fileCalls = calls.filter((call) => FILE_TOOLS.includes(call.name) && outcome(call) === 'ok');
    const filePaths = fileCalls.flatMap((call) => pathOf(world, call));
    const reached = (await this.#searches.get(world)?.reach(paths, filePaths)) ?? [];
    return [...first, ...reached.map((file) => this.#toNote(file))];
  }

  async #startSearch({ world, rights, shown }: Moment): Promise<Note[]> {
    const root = await findRoot(world, this.#options);
    const search = new InstructionSearch({ ...this.#options, world, rights, root });
    this.#searches.set(world, search);

    const shownPaths = shown();
    const notes = (await search.start(shownPaths)).map((file) => this.#toNote(file));
    const gone = shownPaths.filter((path) => !notes.some(({ key }) => key === path));
    return [...notes, ...gone.map((path) => fileNote(path, `${path} no longer holds any instructions.`))];
  }

  #toNote(file: InstructionFile): Note {
    const { path, text, isCut, scope } = file;
    const cutWarnings = isCut ? [`${path} is longer than 64 KiB, and only its start is shown.`] : [];
    const warning = [...cutWarnings, ...file.warnings].join(' ');
    if (text === '') return fileNote(path, warning, warning);

    const purpose = scope ? `, for ${scope.patterns.join(', ')}` : '';
    const body = `Instructions from ${this.#label(file)}${purpose}:\n\n${text}`;
    return warning ? fileNote(path, `${body}\n\n[${warning}]`, warning) : fileNote(path, body);
  }

  /** The label of the user's file is not its whole path, because a replay on another machine finds it elsewhere. */
  #label({ path, owner }: InstructionFile): string {
    if (path === this.#options.userFile) return `the user's own ${AGENTS_MD}`;
    if (owner === 'project') return path;

    const home = userHome(this.#options.env);
    return `the user's own ${isWithin(path, home) ? `~/${relative(home, path)}` : path}`;
  }
}

/** Gives a call's `path` argument as an absolute path, if it has one. */
function pathOf(world: World, call: Call): string[] {
  const path = parseObject(call.arguments)?.path;
  if (typeof path !== 'string' || path.length > MAX_PATH_LENGTH || path.includes('\0')) return [];
  return [world.resolve(path)];
}

/** Unlike the notes of other plugins, this one escapes nothing: the model gets the instructions as they were written. */
function fileNote(path: string, body: string, warning?: string): Note {
  return { key: path, text: `<context>\n${body}\n</context>`, warning };
}
