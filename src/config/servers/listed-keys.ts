import type { Environment } from '../../platform/files/home.js';
import type { Secrets } from '../../platform/secrets.js';
import { isShapedLikeKey, keysIn } from '../../plugins/mcp/entry-keys.js';
import type { Layer } from '../layers/layer.js';
import { findSurvey } from './server-layers.js';

/**
 * Has the keys in the user's lists for other programs masked, also those of servers that do not start, because a tool
 * can read those files. A key that is in the environment too is left alone: tools would otherwise lose its variable.
 */
export function maskListedKeys(layers: Layer[], env: Environment, secrets: Secrets): void {
  const userLists = findSurvey(layers).lists.filter(({ access }) => access === 'ask');
  const entries = userLists.flatMap(({ servers, entriesElsewhere = [] }) => [
    ...servers.map(({ entry }) => entry),
    ...entriesElsewhere,
  ]);

  for (const key of entries.flatMap(keysIn).filter(isShapedLikeKey)) {
    if (!Object.values(env).some((value) => value?.includes(key))) secrets.add(key);
  }
}
