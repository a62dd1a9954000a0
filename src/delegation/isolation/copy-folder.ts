import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isWorkspacePath } from '../../events/vocabulary/files.js';
import { withFileLock } from '../../platform/files/file-lock.js';
import { isolatedFolders } from '../../platform/files/home.js';
import { isWithin } from '../../platform/files/path-ancestry.js';
import { replaceFile } from '../../platform/files/replace-file.js';
import { isDead, thisProcess } from '../../platform/process-owner.js';
import type { Manifest } from './manifest.js';

const FILES = 'workspace';
const MAX_LOCK_MS = 2000;

/** The folder that Verbatim's home has for one isolated child. The child's commands can write only in `files`. */
export class CopyFolder {
  readonly path: string;
  /** The copy. The child's workspace is this folder, or one below it. */
  readonly files: string;

  /** `name` need not exist yet. */
  constructor(verbatimHome: string, name: string) {
    this.path = join(realParent(verbatimHome), name);
    this.files = join(this.path, FILES);
  }

  /** The folder whose copy a workspace is in, if it is in one. */
  static holding(verbatimHome: string, workspace: string): CopyFolder | undefined {
    const [name = '', files] = relative(realParent(verbatimHome), workspace).split('/');
    return files === FILES && name !== '..' ? new CopyFolder(verbatimHome, name) : undefined;
  }

  static list(verbatimHome: string): CopyFolder[] {
    const parent = isolatedFolders(verbatimHome);
    return existsSync(parent) ? readdirSync(parent).map((name) => new CopyFolder(verbatimHome, name)) : [];
  }

  /** Takes the folder for this process, unless a living one has it. */
  claim(): Promise<boolean> {
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    return withFileLock(join(this.path, 'lock'), MAX_LOCK_MS, async () => {
      const owner = this.#read('owner');
      if (owner && !isDead(JSON.parse(owner))) return false;
      replaceFile(join(this.path, 'owner'), JSON.stringify(thisProcess()));
      return true;
    });
  }

  release(): void {
    rmSync(join(this.path, 'owner'), { force: true });
  }

  /** Whether a process was killed while it had the folder. */
  get isAbandoned(): boolean {
    const owner = this.#read('owner');
    return owner !== undefined && isDead(JSON.parse(owner));
  }

  /** Gives nothing until the first copy is complete. */
  readManifest(): Manifest | undefined {
    const text = this.#read('manifest.json');
    const stored = text && JSON.parse(text);
    return stored && { ...stored, files: new Map(stored.files) };
  }

  saveManifest(manifest: Manifest): void {
    replaceFile(join(this.path, 'manifest.json'), JSON.stringify({ ...manifest, files: [...manifest.files] }));
  }

  /** Notes that a file tool has written an absolute path. Such a change is meant, even if git ignores the file. */
  noteWritten(file: string): void {
    if (!isWithin(file, this.files)) return;
    appendFileSync(join(this.path, 'written'), `${relative(this.files, file)}\0`);
  }

  writtenByTools(): string[] {
    return (this.#read('written') ?? '').split('\0').filter(isWorkspacePath);
  }

  /** The folder for the child's versions that the merge at one of its events could not take. */
  unmergedAt(seq: number): string {
    return join(this.path, `unmerged-${seq}`);
  }

  get hasUnmerged(): boolean {
    return readdirSync(this.path).some((name) => name.startsWith('unmerged-'));
  }

  #read(name: string): string | undefined {
    const file = join(this.path, name);
    return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
  }
}

/** A workspace is known by its real path. */
function realParent(verbatimHome: string): string {
  mkdirSync(isolatedFolders(verbatimHome), { recursive: true, mode: 0o700 });
  return realpathSync(isolatedFolders(verbatimHome));
}
