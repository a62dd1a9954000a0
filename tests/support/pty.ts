import { spawn } from '@lydell/node-pty';
import xterm from '@xterm/headless';
import { expect, onTestFinished } from 'vitest';
import { BIN } from './rig.js';

/** What a terminal sends for the keys that tests press. */
export const KEY = {
  enter: '\r',
  escape: '\x1b',
  up: '\x1b[A',
  down: '\x1b[B',
  left: '\x1b[D',
  home: '\x1b[H',
  tab: '\t',
  shiftTab: '\x1b[Z',
  backspace: '\x7f',
  altD: '\x1bd',
  ctrlC: '\x03',
  ctrlD: '\x04',
  ctrlG: '\x07',
  ctrlR: '\x12',
  ctrlU: '\x15',
  ctrlV: '\x16',
  ctrlZ: '\x1a',
  ctrlUnderscore: '\x1f',
};

/** What a terminal sends when this text is pasted. */
export const pasted = (text) => `\x1b[200~${text}\x1b[201~`;

/** Matches a reply once its turn has ended, and not while it streams. */
export const endsWith = (reply) => `  ${reply}\n\n❯\n`;

/** Opens the terminal UI on a rig's scripted model, and waits until it takes a prompt. */
export async function openUi(it, flags = [], { env = {}, ...size } = {}) {
  const ui = onPty({ ...it, env: { ...it.env, ...env } }, [...it.flags, ...flags], size);
  await ui.ready();
  return ui;
}

/**
 * Runs the command on a real PTY, whose output a terminal emulator draws. `screen` is what is in view, `text` has the
 * scrollback too, and `raw` is the output with its escape sequences.
 */
export function onPty({ cwd, env, via = [] }, args, { cols = 100, rows = 30 } = {}) {
  const terminal = new xterm.Terminal({ cols, rows, allowProposedApi: true });
  const [program, ...words] = [...via, process.execPath, BIN, ...args];
  const child = spawn(program, words, { cwd, env, cols, rows, name: 'xterm-256color' });
  let raw = '';
  let hasExited = false;
  child.onData((data) => {
    raw += data;
    terminal.write(data);
  });
  const code = new Promise((resolve) => {
    child.onExit(({ exitCode }) => {
      hasExited = true;
      resolve(exitCode);
    });
  });
  onTestFinished(() => {
    if (!hasExited) child.kill('SIGKILL');
  });

  function text(from = 0) {
    const { active } = terminal.buffer;
    const lines = Array.from({ length: active.length }, (_, n) => active.getLine(n).translateToString(true).trimEnd());
    return lines.slice(from).join('\n').trimEnd();
  }
  const shows = (pattern) => expect.poll(text).toMatch(pattern);

  return {
    code,
    child,
    terminal,
    text,
    shows,
    raw: () => raw,
    screen: () => text(terminal.buffer.active.baseY),
    type: (keys) => child.write(keys),
    ready: () => shows(/context .* cache /),
    async send(line, answer) {
      child.write(`${line}\r`);
      await shows(answer);
    },
    resize(cols, rows) {
      terminal.resize(cols, rows);
      child.resize(cols, rows);
    },
  };
}
