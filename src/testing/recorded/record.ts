import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname } from 'node:path';
import { VerbatimError } from '../../events/errors.js';
import { replaceFile } from '../../platform/files/replace-file.js';
import type { SessionOptions } from '../../session/options.js';
import type { TestPlace } from './test-place.js';

/** The file is one of the project's, so its permissions are left to the umask. */
const FILE_MODE = 0o666;

interface Recording {
  path: string;
  prompts: string[];
  session: SessionOptions;
  files: boolean | undefined;
}

/** Asks the real model, and writes the export. A run that does not complete writes nothing, so no test replays an outage. */
export async function record({ runtime, cwd }: TestPlace, { path, prompts, session, files }: Recording): Promise<void> {
  if (prompts.length === 0) throw new VerbatimError('usage', 'A recording needs at least one prompt.');

  const open = await runtime.open({ ...session, cwd, onlyPrompted: true });
  try {
    for (const prompt of prompts) {
      const { status, error } = await open.run(prompt, { signal: session.signal });
      if (status === 'completed') continue;
      throw new VerbatimError('unavailable', `${path} was not recorded. The turn ended: ${error?.message ?? status}`);
    }
  } finally {
    await open.close();
  }

  const text = await runtime.export(open.id, { files });
  mkdirSync(dirname(path), { recursive: true });
  replaceFile(path, text, FILE_MODE);
  if (text.includes(`${homedir()}/`)) {
    process.emitWarning(`${path} names your home folder, ${homedir()}. Read it before you commit it.`);
  }
}
