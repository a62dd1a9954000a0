import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { COMMITTED, FIRST_FILES } from './files.mjs';

function fill(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    chmodSync(path, 0o644);
  }
}

/** Gives a function that makes a plan's workspace. The sessions that change no file share an empty one. */
export function workspaceMaker({ cwd: home, env }) {
  const empty = join(home, 'workspaces', 'empty');
  mkdirSync(empty, { recursive: true });

  const origin = join(home, 'workspaces', 'origin');
  fill(origin, COMMITTED);
  const git = (...words) => execFileSync('git', words, { cwd: origin, env, stdio: 'pipe' });
  git('init', '--template=');
  git('add', '.');
  git('-c', 'user.name=soak', '-c', 'user.email=soak@example.com', 'commit', '-m', 'First');

  return ({ id, workspace }) => {
    if (!workspace) return empty;
    const folder = join(home, 'workspaces', id);
    fill(folder, FIRST_FILES);
    if (workspace === 'git') cpSync(join(origin, '.git'), join(folder, '.git'), { recursive: true });
    return folder;
  };
}
