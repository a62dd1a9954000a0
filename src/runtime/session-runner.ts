import { Subject } from 'rxjs';
import { ConfigLoader } from '../config/composition/config-loader.js';
import { Credentials } from '../config/credentials.js';
import { SYSTEM_AMBIENT } from '../core/log/system-ambient.js';
import { readNesting } from '../delegation/limits/nesting.js';
import { VerbatimError } from '../events/errors.js';
import { runAll } from '../kernel/run-all.js';
import type { Environment } from '../platform/files/home.js';
import { KeyedMutex } from '../platform/keyed-mutex.js';
import type { Store } from '../seams/store.js';
import type { SessionServices } from '../session/services.js';
import { upkeepTicks } from '../session/upkeep.js';
import type { RuntimeOptions } from './options.js';
import { SessionSet } from './session-set.js';

/** The part of a runtime that opens sessions. `verbatim run` uses no other, and so loads no other. */
export interface SessionRunner {
  env: Environment;
  services: SessionServices;
  /** Every method reaches the store through this, so that a disposed runtime refuses them all. */
  liveStore(): Store;
  open: SessionSet['open'];
  findOpen: SessionSet['find'];
  /** Adds work to the disposal, which is done while the store is still open. */
  beforeClosing(work: () => Promise<void>): void;
  dispose(): Promise<void>;
}

/** Reads the user's config and opens the store. */
export async function startSessionRunner(options: RuntimeOptions): Promise<SessionRunner> {
  const env = { ...(options.env ?? process.env) };
  const configLoader = await ConfigLoader.read(env, options);
  const nesting = readNesting(env);
  const services = await startServices(configLoader, env, options);
  const sessions = new SessionSet(services, nesting);
  const closingWork = [() => sessions.closeAll()];
  let disposal: Promise<void> | undefined;

  function liveStore(): Store {
    if (disposal) throw new VerbatimError('closed', 'The runtime has been disposed.');
    return services.store;
  }

  const open: SessionSet['open'] = (sessionOptions, role) => {
    liveStore();
    return sessions.open(sessionOptions, role);
  };

  function dispose(): Promise<void> {
    disposal ??= runAll([
      ...closingWork,
      () => configLoader.rootScope.dispose(),
      () => configLoader.providerPool.close(),
    ]);
    return disposal;
  }

  return {
    env,
    services,
    liveStore,
    open,
    findOpen: (id) => sessions.find(id),
    beforeClosing: (work) => void closingWork.push(work),
    dispose,
  };
}

async function startServices(
  configLoader: ConfigLoader,
  env: Environment,
  options: RuntimeOptions,
): Promise<SessionServices> {
  const { secrets } = configLoader.context;
  const store = await configLoader.openStore();
  return {
    configLoader,
    secrets,
    store,
    ticks: upkeepTicks(store),
    ambient: { ...SYSTEM_AMBIENT, ...options.ambient },
    mutexes: new KeyedMutex(),
    freedSlots: new Subject(),
    credentialsIn: (scope, keys) => Credentials.forScope(scope, { ...options.keys, ...keys }, env, secrets),
  };
}
