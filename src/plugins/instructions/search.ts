import { dirname } from 'node:path';
import { isWithin, pathsFromRoot } from '../../platform/files/path-ancestry.js';
import { foldersDownTo } from '../../platform/files/project-folders.js';
import { folderOf, readProjectFolder, readUserFiles } from './folders.js';
import { type InstructionFile, readAll } from './read-file.js';
import type { Site } from './site.js';

/** As deep as Claude Code follows imports. */
const MAX_HOPS = 4;
const MAX_IMPORTS = 200;

/** Finds the instructions for one turn. It looks into each folder once, and gives each file once. */
export class InstructionSearch {
  /** The rules whose `paths` no call has reached yet. */
  waitingRules: InstructionFile[] = [];

  readonly #site: Site;
  readonly #checkedFolders = new Set<string>();
  /** The paths and the real paths of the files that have been given. */
  readonly #given = new Set<string>();
  #importsLeft = MAX_IMPORTS;

  constructor(site: Site) {
    this.#site = site;
  }

  /**
   * Gives the user's files, and those from the repository's root down to the workspace.
   * The files that the model was shown in earlier turns are read again too, in case they have changed.
   */
  async start(shownPaths: string[]): Promise<InstructionFile[]> {
    const { world, root } = this.#site;
    const folders = foldersDownTo(world.cwd, root);
    const [userFiles, projectFiles] = await Promise.all([readUserFiles(this.#site), this.#readFolders(folders)]);

    const userPaths = userFiles.map(({ path }) => path);
    const reachedFolders = shownPaths
      .filter((path) => !userPaths.includes(path))
      .flatMap((path) => this.#reachedFolder(path));
    const files = [...userFiles, ...projectFiles, ...(await this.#readFolders(reachedFolders))];
    return this.#give(files, ({ path }) => shownPaths.includes(path));
  }

  /** Gives the files of the folders between the workspace and these paths, and the rules that match the paths. */
  async reach(paths: string[], knownFiles: string[] = []): Promise<InstructionFile[]> {
    const { cwd } = this.#site.world;
    // A path may be a folder itself, unless it is known to be a file.
    const folders = paths
      .map((path) => (knownFiles.includes(path) ? dirname(path) : path))
      .flatMap(pathsFromRoot)
      .filter((folder) => folder.startsWith(`${cwd}/`))
      .filter((folder) => !folder.slice(cwd.length).includes('/node_modules'));

    const files = [...this.waitingRules, ...(await this.#readFolders(folders))];
    return this.#give(files, ({ scope }) => paths.some((path) => scope?.matches(path)));
  }

  /** The folder that a shown file came from. An import from outside the repository does not open up its folder. */
  #reachedFolder(path: string): string[] {
    const { otherSetups, root } = this.#site;
    const folder = folderOf(path);
    return folder && (!otherSetups || isWithin(folder, root)) ? [folder] : [];
  }

  async #readFolders(folders: string[]): Promise<InstructionFile[]> {
    const unchecked = [...new Set(folders)].filter((folder) => !this.#checkedFolders.has(folder));
    for (const folder of unchecked) this.#checkedFolders.add(folder);
    const files = await Promise.all(unchecked.map((folder) => readProjectFolder(this.#site, folder)));
    return files.flat();
  }

  /** Gives each file with its imports. A rule with `paths` waits until it is due. */
  async #give(files: InstructionFile[], isDue: (rule: InstructionFile) => boolean): Promise<InstructionFile[]> {
    const waiting: InstructionFile[] = [];
    const given: InstructionFile[] = [];
    for (const file of files) {
      if (file.scope && !isDue(file)) waiting.push(file);
      else given.push(...(await this.#withImports(file, 0)));
    }
    this.waitingRules = waiting;
    return given;
  }

  /** Gives a file, and after it all that it imports. An import that fails is a warning on the file that has it. */
  async #withImports(file: InstructionFile, hops: number): Promise<InstructionFile[]> {
    if (this.#given.has(file.path) || this.#given.has(file.realPath)) return [];
    this.#given.add(file.path).add(file.realPath);

    const given = [file];
    for (const imported of await this.#readImports(file)) {
      if (imported.text === '') {
        file.warnings.push(...imported.warnings);
      } else if (hops === MAX_HOPS) {
        file.warnings.push(`${imported.path} was skipped: imports are followed only ${MAX_HOPS} files deep.`);
      } else {
        given.push(...(await this.#withImports(imported, hops + 1)));
      }
    }
    return given;
  }

  #readImports(file: InstructionFile): Promise<InstructionFile[]> {
    const wanted = file.imports.filter(({ path }) => !this.#given.has(path));
    const allowed = wanted.slice(0, this.#importsLeft);
    this.#importsLeft -= allowed.length;
    if (allowed.length < wanted.length) {
      file.warnings.push(`Some imports of ${file.path} were skipped: only ${MAX_IMPORTS} are looked for in a turn.`);
    }
    return readAll(this.#site, allowed);
  }
}
