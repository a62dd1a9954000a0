import * as z from 'zod';
import { definePlugin } from '../../kernel/plugin.js';
import { models } from '../../seams/model.js';
import { protocols } from '../../seams/protocol.js';
import { vendorRows } from './config.js';
import { type ProviderOptions, type ProviderPool, ProviderSet } from './provider-pool.js';

const configSchema = z.strictObject({ providers: vendorRows.default({}) });

/** The plugin that adds a model provider for each vendor. Without a pool, it shares them with no other session. */
export const modelProviders = (options: ProviderOptions, pool: ProviderPool | undefined) =>
  definePlugin({
    id: 'models',
    config: configSchema,
    async setup({ add, list, onDispose, config }) {
      const borrowed = await pool?.borrow(config.providers);
      const set = borrowed?.value ?? new ProviderSet(options, config.providers);
      onDispose(() => (borrowed ? borrowed.release() : set.close()));

      for (const provider of set.providers(() => list(protocols))) add(models, provider);
    },
  });
