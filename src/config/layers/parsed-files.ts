import { FileTracker } from './file-tracker.js';
import type { Layer } from './layer.js';
import { readLayerFile } from './layer-file.js';

/** Keeps the layers of the files that every session of a runtime reads, for as long as those files do not change. */
export class ParsedFiles {
  readonly #byPath = new Map<string, { stamp: FileTracker; layer: Promise<Layer | undefined> }>();

  /** Gives what `readLayerFile` would give now. */
  read(file: string, tracker: FileTracker): Promise<Layer | undefined> {
    tracker.use(file);
    const known = this.#byPath.get(file);
    if (known && !known.stamp.isStale) return known.layer;

    const stamp = new FileTracker();
    const layer = readLayerFile(file, stamp);
    this.#byPath.set(file, { stamp, layer });
    // The fault may lie outside the file, as when the process has too many files open.
    layer.catch(() => this.#byPath.delete(file));
    return layer;
  }
}
