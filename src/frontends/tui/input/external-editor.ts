import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { messageOf } from '../../../events/errors.js';
import { normalizeLineEndings, readOptionalTextFile } from '../../../platform/files/text-file.js';
import type { TerminalApp } from '../app.js';
import { editorText } from './editor.js';

const MAX_PROMPT_MIB = 8;
/** The exit code with which a shell says that it did not find a program. */
const NOT_FOUND = 127;

/** Lets the user write the prompt in their own editor. If that fails, the prompt stays as it was. */
export async function editPrompt({ display, lendTerminal }: TerminalApp): Promise<void> {
  const { editor, attachments } = display.input.getSnapshot().context;
  const typed = editorText(editor);
  const { text } = attachments.unfold(typed);

  await lendTerminal(async () => {
    const edited = await editText(text);
    if (edited !== text) display.input.trigger.replaced({ text: attachments.foldAgain(edited, typed) });
    else display.printNote('The prompt is unchanged. An editor with its own window may need --wait in $VISUAL.');
  });
}

async function editText(text: string): Promise<string> {
  const file = join(mkdtempSync(join(tmpdir(), 'verbatim-')), 'prompt.md');
  const remove = () => rmSync(dirname(file), { recursive: true, force: true });
  // Editors end the last line, so one line end is added here and taken away again.
  const written = Buffer.from(text && `${text}\n`);
  writeFileSync(file, written);

  try {
    await withoutInterrupts(() => runEditor(file));
    const saved = readOptionalTextFile(file, MAX_PROMPT_MIB) ?? text;
    remove();
    return normalizeLineEndings(saved).replace(/\n$/, '');
  } catch (error) {
    const hasNewText = existsSync(file) && !readFileSync(file).equals(written);
    if (!hasNewText) remove();
    const rescue = hasNewText ? ` What you saved is in ${file}` : '';
    throw new Error(`${messageOf(error)} The prompt is as it was.${rescue}`);
  }
}

/** The variable holds a command for a shell, as it does for git, so it may have arguments and quotes. */
async function runEditor(file: string): Promise<void> {
  const command = process.env.VISUAL?.trim() || process.env.EDITOR?.trim() || 'vi';
  // The shell must outlive a Ctrl-C that the editor outlives.
  const child = spawn('/bin/sh', ['-c', `trap : INT; ${command} "$@"`, 'sh', file], { stdio: 'inherit' });
  const [code, signal] = await once(child, 'exit');

  if (code === NOT_FOUND) throw new Error(`The editor "${command}" was not found. Set $VISUAL or $EDITOR.`);
  if (code !== 0) throw new Error(`The editor "${command}" ended with ${signal ?? `exit code ${code}`}.`);
}

/** A Ctrl-C that is meant for the editor reaches this process too. */
async function withoutInterrupts(work: () => Promise<void>): Promise<void> {
  const listeners = process.listeners('SIGINT');
  const ignore = () => {};
  process.on('SIGINT', ignore);
  for (const listener of listeners) process.off('SIGINT', listener);
  try {
    await work();
  } finally {
    for (const listener of listeners) process.on('SIGINT', listener);
    process.off('SIGINT', ignore);
  }
}
