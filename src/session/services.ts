import type { Observable } from 'rxjs';
import type { ConfigLoader } from '../config/composition/config-loader.js';
import type { Credentials, Keys } from '../config/credentials.js';
import type { TreeServices } from '../delegation/tree.js';
import type { Scope } from '../kernel/scope.js';
import type { UpkeepTick } from './upkeep.js';

/** What a runtime gives to all of its sessions. */
export interface SessionServices extends TreeServices {
  configLoader: ConfigLoader;
  /** Tells the open sessions when to renew their leases and to look for mail. */
  ticks: Observable<UpkeepTick>;
  /** The keys of the model providers in a scope, with `keys` over the runtime's own. */
  credentialsIn(scope: Scope, keys?: Keys): Credentials;
}
