import { hostname } from 'node:os';
import { readOptionalTextFile } from '../../../platform/files/text-file.js';

/** Not every client understands a range, so the usual addresses are spelt out too. */
const LOOPBACK = ['localhost', '.localhost', '127.0.0.1', '::1', '0.0.0.0', '127.0.0.0/8'];

const LOOPBACK_ADDRESS = /^(127(\.\d+){3}|::1)$/;

/** A hosts file that blocks advertisements has thousands of names, which would not fit in a variable. */
const MAX_NAMES = 50;

/** NO_PROXY also covers the names that end in an entry. So a machine called `dev` would be cut off from `pub.dev`. */
const COMMON_ENDINGS = ['com', 'org', 'net', 'io', 'dev', 'app', 'ai', 'cloud', 'build', 'test'];

/** Lists what a command may call its own loopback, as entries of NO_PROXY. */
export function ownNames(machine = hostname(), hostsFile = readHostsFile()): string[] {
  const names = [machine, ...loopbackEntries(hostsFile)].map((name) => name.toLowerCase());
  const usable = names.filter((name) => !COMMON_ENDINGS.some((ending) => ending.endsWith(name)));
  return [...new Set([...LOOPBACK, ...usable])].slice(0, MAX_NAMES);
}

/** Gives the addresses and the names on the lines that are about the loopback. */
function loopbackEntries(hostsFile: string): string[] {
  const lines = hostsFile.split('\n').map((line) => line.replace(/#.*/, '').trim().split(/\s+/));
  return lines.filter(([address = '']) => LOOPBACK_ADDRESS.test(address)).flat();
}

function readHostsFile(): string {
  try {
    return readOptionalTextFile('/etc/hosts') ?? '';
  } catch {
    // The sandbox works without these names.
    return '';
  }
}
