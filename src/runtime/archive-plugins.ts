import { type OpenUserPlugins, withUserPlugins } from '../config/composition/user-plugins.js';
import { findProjection, readProjection } from '../core/log/plugin-projections.js';
import { VerbatimError } from '../events/errors.js';
import { type Imported, type ImportOptions, importHomes, importPath } from '../foreign/importers/import-path.js';
import type { ImportServices } from '../foreign/importers/import-services.js';
import type { Environment } from '../platform/files/home.js';
import { importers } from '../seams/importer.js';
import { type Projection, projections } from '../seams/projection.js';
import type { LogSource } from '../seams/store.js';
import { checkedImporter } from './checked-importer.js';

/** If the plugins cannot be started, the built-in importers still run, and the result says so. */
export function importWithPlugins(
  openPlugins: OpenUserPlugins,
  services: ImportServices,
  source: { path: string } | { env: Environment },
  options: ImportOptions,
): Promise<Imported> {
  return withUserPlugins(openPlugins, async ({ scope, warning }) => {
    const pluginImporters = scope.list(importers).map(checkedImporter);
    const imported =
      'path' in source
        ? await importPath(services, source.path, options, pluginImporters)
        : await importHomes(services, source.env, options, pluginImporters);
    return warning ? { ...imported, skipped: [warning, ...imported.skipped] } : imported;
  });
}

/** Folds a stored session's events with a plugin's projection. */
export function projectSession<State>(
  openPlugins: OpenUserPlugins,
  store: LogSource,
  session: string,
  projection: Projection<State> | string,
): Promise<State> {
  return withUserPlugins(openPlugins, async ({ scope, warning }) => {
    if (warning) throw new VerbatimError('plugin', warning);
    const name = typeof projection === 'string' ? projection : projection.name;
    return (await readProjection(store, session, findProjection(scope.list(projections), name))) as State;
  });
}
