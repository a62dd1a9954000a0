import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from '@lydell/node-pty';
import { expect, onTestFinished, test } from 'vitest';
import { lacking } from '../support/needs.js';
import { BIN, rig } from '../support/rig.js';

/** How each shell is started with no set-up of the user's, and the line of the docs that loads the script. */
const SHELLS = {
  bash: [['--norc', '--noprofile'], 'eval "$(verbatim completions bash)"'],
  zsh: [['-f'], 'autoload -U compinit && compinit -u; eval "$(verbatim completions zsh)"'],
  fish: [['--no-config'], 'verbatim completions fish | source'],
};

test.for(Object.keys(SHELLS))(
  'Tab completes a command, a flag, a choice, a session and a file in %s',
  async (name, context) => {
    if (spawnSync(name, ['-c', 'true']).error) lacking(context, `${name} was not found.`);
    const it = await rig([], { 'recorded.jsonl': '' });
    const { session } = await it.run('$(touch pwned): a title');

    // Only completion reaches the real command. Any other line is printed, to show what Tab has made of it.
    const bin = join(it.home, 'bin');
    mkdirSync(bin);
    const wrapper = `#!/bin/sh\n[ "$1" = completions ] && exec node '${BIN}' "$@"\necho "RAN[$*]"\n`;
    writeFileSync(join(bin, 'verbatim'), wrapper, { mode: 0o755 });

    const [flags, load] = SHELLS[name];
    const env = { ...it.env, PATH: `${bin}:${it.env.PATH}`, TERM: 'dumb', LANG: 'C.UTF-8' };
    const shell = spawn(name, [...flags, '-i'], { cwd: it.cwd, env, cols: 200 });
    onTestFinished(() => shell.kill('SIGKILL'));
    let screen = '';
    shell.onData((text) => {
      screen += text;
    });

    for (const [typed, completed] of [
      [`${load}; verbatim ready`, 'ready'],
      ['verbatim verif\t--js\t', 'verify --json'],
      ['verbatim --sandbox read-\t', '--sandbox read-only'],
      [`verbatim run --resume ${session.slice(0, 6)}\t`, `run --resume ${session}`],
      ['verbatim replay recor\t', 'replay recorded.jsonl'],
    ]) {
      shell.write(`${typed}\r`);
      await expect.poll(() => screen).toContain(`RAN[${completed}]`);
    }
    expect(execFileSync('ls', { cwd: it.cwd }).toString()).toBe('recorded.jsonl\n');
  },
);

test('a command below another is completed, and an unknown shell is refused', async () => {
  const it = await rig();
  expect((await it.cli(['completions', '--next', '--', 'mcp', 'ad'])).stdout).toMatch(/^add\t/);
  expect(await it.cli(['completions', 'csh'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('bash, zsh, fish'),
  });
});
