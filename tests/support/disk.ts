import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, statfsSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { lacking } from './needs.js';

const BYTES = 4 * 2 ** 20;
const MOUNT = `mount -t tmpfs -o size=${BYTES} disk "$0"`;

/** Mounts a small file system on a folder, for the programs that are started `via` its words and for nobody else. */
export async function smallDisk(test, folder) {
  if (spawnSync('unshare', ['-rm', 'sh', '-c', `${MOUNT} && nsenter --version`, folder]).status !== 0)
    lacking(test, 'A small disk needs unshare, nsenter and user namespaces.');
  const holder = spawn('unshare', ['-rm', 'sh', '-c', `${MOUNT} && echo && read end`, folder]);
  onTestFinished(() => void holder.stdin.end());
  await once(holder.stdout, 'data');
  const via = ['nsenter', `--target=${holder.pid}`, '--user', '--mount', '--preserve-credentials', '--wd=.'];
  const path = `/proc/${holder.pid}/root${folder}`;
  return {
    via,
    /** Where this process finds it. */
    path,
    /** Takes all of its free space but so many bytes. */
    fill(but = 0) {
      const { blocks, bavail, bsize } = statfsSync(path);
      expect(blocks * bsize).toBe(BYTES);
      try {
        writeFileSync(`${path}/filler`, Buffer.alloc(bavail * bsize - but));
      } catch (error) {
        // A running session may have taken some of the space meanwhile.
        if (error.code !== 'ENOSPC') throw error;
      }
    },
    /** A command that fills it. */
    filling: `head -c ${BYTES} /dev/zero > ${folder}/filler`,
    free: () => rmSync(`${path}/filler`),
    remount: (mode) => execFileSync(via[0], [...via.slice(1), 'mount', '-o', `remount,bind,${mode}`, folder]),
  };
}
