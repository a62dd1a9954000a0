import type { Config } from './schema.js';

const insertRows = (...ids: string[]) => ids.map((id) => ({ insert: id }));

const STANDARD_TOOLS = ['bash', 'job', 'read', 'write', 'edit', 'glob', 'grep', 'web_fetch', 'ask_user'];

/** The bundle with the rows that every session needs. */
export const BASE_BUNDLE: Config = { plugins: insertRows('models', 'worlds', 'loop', 'compaction', 'hooks') };

/** The built-in presets. A preset is a bundle that a session can run on alone. */
export const PRESETS: Record<string, Config> = {
  standard: {
    bundles: ['base'],
    plugins: insertRows(
      'coding-prompt',
      'environment',
      'agents-md',
      'todo',
      'subagents',
      'delegation',
      'skills',
      'lsp',
      'mcp',
      ...STANDARD_TOOLS.map((tool) => `tool-${tool}`),
    ),
  },
  minimal: {
    bundles: ['base'],
    plugins: [
      {
        insert: 'coding-prompt',
        config: { text: 'You are a software engineer. Do the task with the tools that you have.' },
      },
      ...insertRows('persistent-bash', 'tool-str_replace_editor'),
    ],
  },
  code: { bundles: ['standard'], plugins: insertRows('code') },
  creator: { bundles: ['standard'], plugins: insertRows('creator') },
  bare: { bundles: ['base'], recordFiles: false, plugins: [{ merge: 'worlds', config: { startOnUse: true } }] },
};

/** The built-in bundles. A bundle is a layer that another layer includes by name. */
export const BUNDLES: Record<string, Config> = {
  ...PRESETS,
  base: BASE_BUNDLE,
  otel: { plugins: insertRows('otel') },
  teams: { plugins: insertRows('teams') },
  terminal: { plugins: insertRows('tool-terminal') },
  schedule: { plugins: insertRows('tool-schedule') },
};

/** The built-in profiles. A profile tunes any preset for one model. */
export const PROFILES: Record<string, Config> = {
  deepseek: {
    model: 'deepseek/deepseek-flash',
    models: {
      'deepseek/deepseek-flash': { reasoningEffort: 'high', contextWindow: 1_000_000 },
      'deepseek/deepseek-v4-pro': { reasoningEffort: 'high', contextWindow: 1_000_000 },
    },
    // A cached token costs a thirtieth to a fiftieth of a new one, so a long history is cheap and a rewrite is costly.
    plugins: [{ merge: 'compaction', config: { threshold: 0.9 } }],
  },
};
