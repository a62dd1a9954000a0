import { isUtf8 } from 'node:buffer';
import { existsSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { systemCode } from '../../events/errors.js';
import { overrideWorld } from '../../permissions/guarded-world.js';
import { isWithin } from '../../platform/files/path-ancestry.js';
import { normalizeLineEndings } from '../../platform/files/text-file.js';
import { sha256 } from '../../platform/hash.js';
import type { World } from '../../seams/world.js';

/** The editor is not asked about a larger file, which it would have to load and send whole. */
const MAX_BUFFER_BYTES = 2 * 2 ** 20;
const BYTE_ORDER_MARK = '\ufeff';

/** The editor's view of the text files in its workspace. */
export interface EditorFiles {
  read(path: string): Promise<string>;
  /** Absent if the editor takes no writes. */
  write?(path: string, text: string): Promise<unknown>;
}

/** The editor knows its files by the path that it has given, which may lead through a link. */
interface Workspace {
  asNamed: string;
  real: string;
}

/**
 * Lets tools see what the user has typed and not yet saved. The editor is outside the sandbox and the rules, so the
 * world goes first: the editor is asked only about a file that the world has read, and given only what it has written.
 */
export class Buffers {
  readonly #editor: EditorFiles;
  readonly #workspace: Workspace;
  /** For each file, the hashes of the texts that it has had or that a tool has replaced during this prompt. */
  readonly #pastTexts = new Map<string, Set<string>>();

  constructor(editor: EditorFiles, workspace: Workspace) {
    this.#editor = editor;
    this.#workspace = workspace;
  }

  /** Between prompts, the user may have gone back to an earlier text on purpose. */
  beginPrompt(): void {
    this.#pastTexts.clear();
  }

  over(world: World): World {
    return overrideWorld(world, {
      read: (path) => this.#read(world, path),
      write: (path, bytes) => this.#write(world, path, bytes),
    });
  }

  async *#read(world: World, path: string): AsyncGenerator<Buffer> {
    const unsaved = await this.#findUnsaved(world, path);
    if (unsaved === undefined) yield* world.read(path);
    else yield Buffer.from(unsaved);
  }

  /** An editor reloads a file that has no unsaved changes by itself. Any other buffer has to be given the new text. */
  async #write(world: World, path: string, bytes: Uint8Array): Promise<void> {
    const unsaved = await this.#findUnsaved(world, path);
    await world.write(path, bytes);
    if (unsaved === undefined) return;

    const file = world.resolve(path);
    this.#remember(file, unsaved);
    // The file is written, whatever the editor makes of this.
    if (isUtf8(bytes))
      await this.#editor.write?.(this.#editorsPath(file), new TextDecoder().decode(bytes)).catch(() => {});
  }

  /** Gives the editor's text of a file if it has unsaved changes, with the saved file's line endings. */
  async #findUnsaved(world: World, path: string): Promise<string | undefined> {
    const file = world.resolve(path);
    const saved = await this.#readSaved(world, file).catch(() => undefined);
    if (saved === undefined) return undefined;

    const pastTexts = this.#remember(file, saved);
    const text = await this.#editor.read(this.#editorsPath(file)).catch(() => undefined);
    // A past text means that the editor has not yet noticed a change on disk.
    return text === undefined || pastTexts.has(hashOf(text)) ? undefined : inFormOf(saved, text);
  }

  /** Gives undefined for a file that is not the editor's to give. A file that has never been saved is empty. */
  async #readSaved(world: World, file: string): Promise<string | undefined> {
    if (!isWithin(await world.realpath(file), this.#workspace.real)) return undefined;
    const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    if (size > MAX_BUFFER_BYTES) return undefined;

    const chunks: Buffer[] = [];
    try {
      for await (const chunk of world.read(file)) chunks.push(chunk);
    } catch (error) {
      return systemCode(error) === 'ENOENT' && !existsSync(file) ? '' : undefined;
    }
    // A file that the sandbox hides has another size there.
    const bytes = Buffer.concat(chunks);
    return bytes.length === size && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
  }

  #editorsPath(file: string): string {
    const { asNamed, real } = this.#workspace;
    return isWithin(file, real) ? join(asNamed, relative(real, file)) : file;
  }

  #remember(file: string, text: string): Set<string> {
    const hashes = this.#pastTexts.get(file) ?? new Set();
    this.#pastTexts.set(file, hashes.add(hashOf(text)));
    return hashes;
  }
}

/** An editor gives a text without its byte order mark, and often with other line endings. */
const plain = (text: string) => normalizeLineEndings(text.replace(/^\ufeff/, ''));

const hashOf = (text: string) => sha256(plain(text));

function inFormOf(saved: string, text: string): string {
  const mark = saved.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
  return mark + (saved.includes('\r\n') ? plain(text).replaceAll('\n', '\r\n') : plain(text));
}
