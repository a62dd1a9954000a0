import type { Interface } from 'node:readline';
import type { Readable } from 'node:stream';

/** Reads a stream line by line. An import of Node's module for that would slow every start. */
export function lineReader(input: Readable): Interface {
  return process.getBuiltinModule('node:readline').createInterface({ input });
}
