import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { systemCode } from '../events/errors.js';

/** The positions of two fields of /proc/<pid>/stat, counted from the first field after the program's name. */
const STATE_FIELD = 0;
const START_TIME_FIELD = 19;

/** A process that holds something, such as a lease. It is stored as JSON with what it holds. */
export interface Owner {
  host: string;
  /** Linux only. Two machines or containers can share a host name and still not see each other's processes. */
  namespace?: string;
  pid: number;
  /** Linux only. The start time tells the process from a later one with the same pid. */
  started?: string;
}

interface ProcessStatus {
  isZombie: boolean;
  started: string | undefined;
}

/** What never changes about the running process, and takes several system calls to learn. */
let identity: Omit<Owner, 'host'> | undefined;

/** Describes the running process as an owner. */
export function thisProcess(): Owner {
  identity ??= { namespace: readPidNamespace(), pid: process.pid, started: readProcessStatus(process.pid)?.started };
  return { host: hostname(), ...identity };
}

/** Whether an owner is known to be dead. An owner that this process cannot see keeps its lease until that expires. */
export function isDead(owner: Owner): boolean {
  const isVisible = owner.host === hostname() && owner.namespace === readPidNamespace();
  if (!isVisible) return false;
  if (!processExists(owner.pid)) return true;

  const status = readProcessStatus(owner.pid);
  return status !== undefined && (status.isZombie || status.started !== owner.started);
}

function processExists(pid: number): boolean {
  try {
    // Signal 0 is never delivered. It only tests for the process.
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return systemCode(error) !== 'ESRCH';
  }
}

function readPidNamespace(): string | undefined {
  try {
    return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8') + readlinkSync('/proc/self/ns/pid');
  } catch {
    return undefined;
  }
}

function readProcessStatus(pid: number): ProcessStatus | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    // The program's name is in parentheses and may hold anything, so the fields are counted from its end.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return { isZombie: fields[STATE_FIELD] === 'Z', started: fields[START_TIME_FIELD] };
  } catch {
    return undefined;
  }
}
