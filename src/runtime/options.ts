import type { ConfigOptions } from '../config/composition/config-loader.js';
import type { Keys } from '../config/credentials.js';
import type { Environment } from '../platform/files/home.js';
import type { Ambient } from '../seams/ambient.js';

export interface RuntimeOptions extends ConfigOptions {
  /** API keys by provider name. A provider with no key here takes it from its variable in `env`. */
  keys?: Keys;
  /** The default is `process.env`. Tools inherit it, less the keys. */
  env?: Environment;
  /** Takes the place of the system's clock, ids or randomness. */
  ambient?: Partial<Ambient>;
}
