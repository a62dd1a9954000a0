import { VerbatimError } from '../../events/errors.js';
import { PluginError } from '../../kernel/plugin.js';
import { configErrorAt } from '../../platform/files/yaml-file.js';
import type { Row } from '../layers/merge.js';
import { findOrigin } from '../layers/values.js';

/**
 * Turns an error of the kernel into a `VerbatimError` that names the file and line of the rows concerned. A
 * `VerbatimError` that a plugin's setup threw is passed on as it is, and so is any other error.
 */
export function toPublicError(error: unknown, rows: Row[] = []): unknown {
  if (!(error instanceof PluginError)) return error;
  if (error.cause instanceof VerbatimError) return error.cause;

  const faultyRows = error.plugins.map((id) => rows.find((row) => row.id === id)).filter((row) => row !== undefined);
  const [first] = faultyRows;
  if (first && error.path) return configErrorAt(findOrigin(first.configs, error.path) ?? first.origin, error.message);

  const origins = [...new Set(faultyRows.map(({ origin }) => origin))].join(' and ');
  const message = origins ? `${origins}: ${error.message}` : error.message;
  return new VerbatimError('plugin', message, { cause: error.cause });
}
