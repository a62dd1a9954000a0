import { counted } from '../../../../events/texts.js';
import { BUILT_IN_IMPORTERS, listPrograms } from '../../../../foreign/importers/built-in.js';
import { JSON_FLAG, type JsonFlag } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { INTERRUPTED, onInterrupt } from '../../interrupt.js';
import { drawBar, eraseBar } from '../../output/progress-bar.js';
import { print, printJson, report } from '../../output/terminal.js';
import { withPricedArchive } from '../../with-archive.js';

const MAX_LISTED = 10;
/** A year of logs can give thousands. */
const MAX_WARNINGS = 20;

export const importCommand: CommandDefinition = {
  name: 'import',
  description: `add an export, or the logs of ${listPrograms(BUILT_IN_IMPORTERS)}`,
  declare: (command) =>
    command
      .argument('[path]', "a file or a folder (default: whatever is new in those programs' homes)")
      .option(...JSON_FLAG),
  action: importSessions,
};

function importSessions(path: string | undefined, { json }: JsonFlag): Promise<number> {
  return withPricedArchive(async (archive) => {
    const signal = onInterrupt();
    try {
      const imported = await archive.import(path, { onProgress: drawProgress, signal }).finally(eraseBar);
      reportSkipped(imported.skipped, path === undefined ? MAX_WARNINGS : Infinity);
      if (json) printJson(imported);
      else printSummary(imported);

      const hasOnlyFaults = imported.sessions.length === 0 && imported.skipped.length > 0;
      return hasOnlyFaults ? 1 : 0;
    } catch (error) {
      if (!signal.aborted) throw error;
      report('The import was stopped. Run it again to go on from here.');
      return INTERRUPTED;
    }
  });
}

function reportSkipped(skipped: string[], limit: number): void {
  for (const text of skipped.slice(0, limit)) report(`Warning: ${text}`);
  if (skipped.length <= limit) return;
  report(`There are ${counted(skipped.length - limit, 'warning')} more. Import a log by its name to see its own.`);
}

function drawProgress({ bytes, total }: { bytes: number; total: number }): void {
  drawBar(bytes / total, `${Math.ceil(bytes / 1e6)} of ${Math.ceil(total / 1e6)} MB`);
}

function printSummary({ sessions, changed }: { sessions: string[]; changed: string[] }): void {
  const listed = changed.length > MAX_LISTED ? [...changed.slice(0, MAX_LISTED), '…'] : changed;
  const news =
    changed.length > 0
      ? `Imported ${counted(changed.length, 'session')}: ${listed.join(', ')}.`
      : 'There is nothing new.';
  const known = sessions.length - changed.length;
  print(known > 0 ? `${news} ${counted(known, 'session')} ${known === 1 ? 'was' : 'were'} up to date.` : news);

  if (changed[0]) report(`See the costs with "verbatim cost", or read a session with: verbatim log ${changed[0]}`);
}
