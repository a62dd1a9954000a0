import { VerbatimError } from '../../../../events/errors.js';
import { choiceOption, JSON_FLAG, type JsonFlag, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { print, printJson } from '../../output/terminal.js';
import { writeOutput } from '../../output/write-output.js';
import { withArchive } from '../../with-archive.js';

const FORMATS = ['jsonl', 'markdown'] as const;
const STDOUT = '-';

export const exportCommand: CommandDefinition = {
  name: 'export',
  description: 'write a session as JSON Lines, or as a Markdown transcript',
  declare: (command) =>
    command
      .argument('<session>', SESSION)
      .option(...JSON_FLAG)
      .option('-o, --output <file>', 'default: stdout')
      .addOption(choiceOption('--format <format>', 'default: markdown for a .md file, else jsonl', FORMATS))
      .option('--files', 'add the content of changed files, which the model may never have seen')
      .option('--force', 'replace the file if it exists'),
  action: exportSession,
};

type ExportFlags = JsonFlag & { output?: string; format?: (typeof FORMATS)[number]; files?: boolean; force?: boolean };

function exportSession(session: string, flags: ExportFlags): Promise<number> {
  const { json, output = STDOUT, files, force = false } = flags;
  const format = flags.format ?? (/\.(md|markdown)$/i.test(output) ? 'markdown' : 'jsonl');

  return withArchive(async (archive) => {
    if (json && output === STDOUT) throw new VerbatimError('usage', 'With --json, name a file with -o.');
    const text = await archive.export(session, { format, files });
    if (output === STDOUT) {
      // In JSON, the escapes that `print` adds spell the same value.
      print(text.replace(/\n$/, ''));
      return 0;
    }

    await writeOutput(output, text, force);
    if (json) printJson({ file: output, format, bytes: Buffer.byteLength(text) });
    else print(`Wrote ${output}.`);
    return 0;
  });
}
