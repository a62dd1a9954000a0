import { dirname, relative } from 'node:path';

/** Whether a path is a folder itself, or lies somewhere below that folder. */
export const isWithin = (path: string, folder: string): boolean => !`${relative(folder, path)}/`.startsWith('../');

/** Lists each path on the way from the root of the file system down to this one, both included. */
export const pathsFromRoot = (path: string): string[] =>
  dirname(path) === path ? [path] : [...pathsFromRoot(dirname(path)), path];
