import type { Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { loadExport } from '../../archive/exports/export-file.js';
import { importExport } from '../../archive/exports/import.js';
import { messageOf, systemCode, VerbatimError } from '../../events/errors.js';
import type { Environment } from '../../platform/files/home.js';
import type { Importer } from '../../seams/importer.js';
import { listPrograms, withBuiltInImporters } from './built-in.js';
import { newestFirst, parentsFirst } from './import-plan.js';
import type { ImportOptions } from './import-run.js';
import type { ImportServices } from './import-services.js';
import { type Imported, Intake } from './intake.js';
import { readHead } from './reading/discover.js';
import { homesOf } from './reading/homes.js';

export type { Imported, ImportOptions };

const VERBATIM_EXPORT = /^\s*\{[^{}]*"format"\s*:\s*"verbatim-export"/;

/** Imports an export of Verbatim's, another program's log, or all the logs in a folder. */
export async function importPath(
  services: ImportServices,
  givenPath: string,
  options: ImportOptions,
  pluginImporters: Importer[] = [],
): Promise<Imported> {
  const importers = withBuiltInImporters(pluginImporters);
  const path = resolve(givenPath);
  const failToRead = (error: unknown): never => {
    options.signal?.throwIfAborted();
    const code = systemCode(error) === 'ENOENT' ? 'not_found' : 'bad_export';
    throw new VerbatimError(code, `Cannot read ${givenPath}: ${messageOf(error)}`);
  };

  const stats = await stat(path).catch(failToRead);
  if (await isVerbatimExport(path, stats).catch(failToRead)) {
    const exported = await loadExport(givenPath);
    return { sessions: exported.sessions, changed: await importExport(services.store, exported), skipped: [] };
  }

  const intake = await Intake.start(services, importers, { ...options, keepsRemoved: false });
  const { survey, report } = intake;
  if (stats.isFile()) await survey.addNamedFile(path).catch(failToRead);
  else await survey.add(path);

  if (survey.size === 0) {
    const problem = `${givenPath} ${stats.isFile() ? 'is not a' : 'holds no'} log of Verbatim, ${listPrograms(importers)}.`;
    throw new VerbatimError('bad_export', [problem, 'Nothing was imported.', ...report.skipped.slice(0, 1)].join(' '));
  }

  const imported = await intake.run(parentsFirst);
  const [first] = survey.found;
  const hasOnlySessionFailed = survey.size === 1 && imported.sessions.length === 0;
  if (first && hasOnlySessionFailed) throw report.faults.get(first.file.path);
  return imported;
}

/** Imports what is new in the usual homes of all programs, the newest logs first. A removed session stays removed. */
export async function importHomes(
  services: ImportServices,
  env: Environment,
  options: ImportOptions,
  pluginImporters: Importer[] = [],
): Promise<Imported> {
  const importers = withBuiltInImporters(pluginImporters);
  const intake = await Intake.start(services, importers, { ...options, keepsRemoved: true });
  for (const home of importers.flatMap((importer) => homesOf(importer, env))) await intake.survey.add(home);

  if (intake.survey.size === 0) {
    const problem = `There is no log of ${listPrograms(importers)} in their usual homes.`;
    const sentences = [problem, 'Name the file or the folder to import.', ...intake.report.skipped.slice(0, 1)];
    throw new VerbatimError('not_found', sentences.join(' '));
  }
  return intake.run(newestFirst);
}

async function isVerbatimExport(path: string, stats: Stats): Promise<boolean> {
  if (stats.isFile()) return VERBATIM_EXPORT.test(readHead(path));
  // A pipe can be read only once, so it is taken for an export.
  return !stats.isDirectory();
}
