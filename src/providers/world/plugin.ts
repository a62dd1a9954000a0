import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { definePlugin } from '../../kernel/plugin.js';
import { enforcedRights } from '../../permissions/rights.js';
import { SharedPool } from '../../platform/shared-pool.js';
import { type World, type WorldPlace, worlds } from '../../seams/world.js';
import { DeferredWorld } from './deferred-world.js';
import { LocalWorld } from './local/local-world.js';
import { NO_PROMPTS } from './no-prompts.js';
import type { Backend } from './remote/backend.js';
import { RemoteWorld } from './remote/remote-world.js';
import { SshBackend } from './remote/ssh-backend.js';
import { superviseGit } from './sandbox/git/supervised-world.js';
import { SandboxBackend } from './sandbox/sandbox-backend.js';
import { Scratch, type VerbatimPaths } from './sandbox/scratch.js';

const configSchema = z.strictObject({
  /** Start a sandbox only when a tool first uses it, and not when the session opens. */
  startOnUse: z.boolean().optional(),
});

const uniqueId = () => randomBytes(6).toString('hex');

/** The plugin that opens this machine, a sandbox on it, or another machine, as a session's rights say. */
export const standardWorlds = (paths: VerbatimPaths) =>
  definePlugin({
    id: 'worlds',
    config: configSchema,
    setup({ provide, config }) {
      const backends = new SharedPool<Backend>();
      const scratches = new SharedPool<Scratch>();

      function createBackend(place: WorldPlace): Backend {
        if (place.rights.ssh) return new SshBackend(place, uniqueId());
        const scratch = scratches.borrow(place.tree, () => new Scratch(paths.verbatimHome, place.cwd));
        return new SandboxBackend(place, paths, scratch, uniqueId());
      }

      function open(place: WorldPlace): World {
        const { cwd, env, rights, widening, tree } = place;
        const passed = { ...NO_PROMPTS, ...place.passed };
        if (!rights.ssh && rights.sandbox === 'off') return new LocalWorld(cwd, { ...env, ...passed });

        // Wider rights are for one command and must not outlive it, so their backend is never shared.
        const key = widening ? uniqueId() : [tree, cwd, enforcedRights(rights), Object.keys(env)];
        const backend = backends.borrow(key, () => createBackend(place));
        const world = new RemoteWorld(backend, { ...place, passed }, uniqueId());
        return backend.value instanceof SandboxBackend ? superviseGit(world, backend.value.git) : world;
      }

      function openOnUse(place: WorldPlace): World {
        const isSandbox = !place.rights.ssh && place.rights.sandbox !== 'off';
        return isSandbox ? new DeferredWorld(place, () => open(place)) : open(place);
      }

      provide(worlds, { open: config.startOnUse ? openOnUse : open });
    },
  });
