import type { Environment } from '../../platform/files/home.js';
import type { Secrets } from '../../platform/secrets.js';
import type { HttpClient } from './http.js';

/** What the built-in model providers share. */
export interface ProviderContext {
  /** The runtime's environment, which need not be the process's. */
  env: Environment;
  /** Each credential that a provider fetches is added here, so that it is masked from then on. */
  secrets: Secrets;
  /** Whether what a server says of its models may be kept on disk. It may not with a store in memory. */
  keepsFiles: boolean;
  client: HttpClient;
  /** Aborts when the providers are stopped. */
  closed: AbortSignal;
}
