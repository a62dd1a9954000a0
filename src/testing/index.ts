import { compactorContract } from './contracts/compactor.js';
import { loopContract } from './contracts/loop.js';
import { pluginContract } from './contracts/plugin.js';
import { storeContract } from './contracts/store.js';
import { worldContract } from './contracts/world.js';

export { type RecordedRun, type RecordedRunOptions, runRecorded } from './recorded/run-recorded.js';
export type { ScriptedReply } from './script.js';
export { type ScriptedModel, startScriptedModel } from './scripted-model.js';

/**
 * The checks that the built-in plugins pass, to run against a plugin of your own.
 *
 * @example
 * for (const [name, check] of Object.entries(contracts.store(myStore))) test(name, check);
 */
export const contracts = Object.freeze({
  plugin: pluginContract,
  store: storeContract,
  world: worldContract,
  loop: loopContract,
  compactor: compactorContract,
});
