import { join } from 'node:path';
import { defaultStorePath, type Environment, resolveHome } from '../../platform/files/home.js';
import { sqlStore } from '../../providers/store/plugin.js';
import type { RuntimeOptions } from '../../runtime/options.js';

// The live checks have a store of their own, so that `last` and `--continue` never find their sessions.

const FOLDER = 'doctor';

/** The options that give a runtime the doctor's store, whichever store the user has configured. */
export function doctorStoreOptions(env: Environment): RuntimeOptions {
  const path = defaultStorePath({ VERBATIM_HOME: join(resolveHome(env), FOLDER) });
  return { store: path, plugins: [{ plugin: sqlStore, config: { path } }] };
}

/** A shell command that runs Verbatim on the doctor's store. It names no folder of the user's. */
export function commandOnDoctorStore(words: string, env: Environment): string {
  const home = env.VERBATIM_HOME ? `"$VERBATIM_HOME/${FOLDER}"` : `"$HOME/.verbatim/${FOLDER}"`;
  const withoutPostgres = env.VERBATIM_STORE ? 'VERBATIM_STORE= ' : '';
  return `${withoutPostgres}VERBATIM_HOME=${home} verbatim ${words}`;
}
