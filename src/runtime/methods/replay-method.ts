import type { ReplayOptions } from '../../replay/replay.js';
import { replayOne, replaySuite } from '../../replay/suite.js';
import type { Runtime } from '../interface.js';
import type { SessionRunner } from '../session-runner.js';

/** Makes `runtime.replay`, which takes one name or a list of them. */
export function replayMethod({ services, liveStore }: SessionRunner): Runtime['replay'] {
  async function replay(names: string | readonly string[], options: ReplayOptions = {}) {
    liveStore();
    return typeof names === 'string' ? replayOne(services, names, options) : replaySuite(services, names, options);
  }
  return replay as Runtime['replay'];
}
