import { join } from 'node:path';
import { expect, test } from 'vitest';
import { configOf } from '../support/config-report.js';
import { rig } from '../support/rig.js';

const plugin = (body) => `export default { id: 'x', ${body} };`;
const PLUGINS = {
  'needs-a.mjs': plugin(`inject: { a: { service: 'a' } }, setup: ({ provide }) => provide({ service: 'b' }, 1)`),
  'needs-b.mjs': plugin(`inject: { b: { service: 'b' } }, setup: ({ provide }) => provide({ service: 'a' }, 1)`),
  'loop.mjs': plugin(`setup: ({ provide }) => provide({ service: 'loop' }, {})`),
  'throws.mjs': plugin(`setup() { throw new Error('no luck'); }`),
  'future.mjs': plugin('apiVersion: 2, setup() {}'),
  'broken.ts': 'const a = 1;\nconst b = ;',
  'empty.js': 'export const a = 1;',
  'circle.yaml': '\nbundles: [./patch.yaml]',
};

test.each([
  ['an unknown key', 'model: a/b\nplugin: []', /patch.yaml, line 2: Unrecognized key: "plugin"/],
  [
    'an unknown id',
    'plugins:\n  - disable: todo\n  - merge: nope',
    /patch.yaml, line 3: there is no row nope to merge/,
  ],
  ['an insert with no code', 'plugins:\n  - insert: nope', /patch.yaml, line 2: there is no built-in plugin nope/],
  [
    "an unknown key of a plugin's",
    'plugins:\n  - merge: compaction\n    config:\n      treshold: 0.5',
    /patch.yaml, line 4: Plugin compaction has a wrong configuration: Unrecognized key: "treshold"/,
  ],
  ['two verbs', 'plugins:\n  - { merge: todo, disable: todo }', /patch.yaml, line 2: .*expected one of insert/],
  ['two changes to a row', 'plugins:\n  - disable: todo\n  - insert: todo', /line 3: todo is changed twice.*line 2/],
  ['a taken id', 'plugins:\n  - { insert: todo, from: ./loop.mjs }', /line 2: there is a row todo already/],
  [
    'a missing service',
    'plugins:\n  - { insert: one, from: ./needs-a.mjs }',
    /patch.yaml, line 2: Plugin one needs services that no running plugin provides: a/,
  ],
  ['no models', 'plugins:\n  - disable: models', /patch.yaml, line 2: No plugin provides the models service/],
  ['no loop', 'plugins:\n  - disable: loop', /patch.yaml, line 2: No plugin provides the loop service/],
  [
    'a cycle of services',
    'plugins:\n  - { insert: one, from: ./needs-a.mjs }\n  - { insert: two, from: ./needs-b.mjs }',
    /patch.yaml, line 2 and .*patch.yaml, line 3: .*a cycle/,
  ],
  ['a cycle of bundles', 'bundles: [./circle.yaml]', /line \d: .* which is a cycle/],
  [
    'a conflict',
    'plugins:\n  - { insert: other, from: ./loop.mjs }',
    /patch.yaml, line 2.*: Plugins loop and other both provide the loop service/,
  ],
  ['a failing setup', 'plugins: [{ insert: bad, from: ./throws.mjs }]', /line 1: Plugin bad failed to start: no luck/],
  [
    'another API version',
    'plugins: [{ insert: later, from: ./future.mjs }]',
    /line 1: Plugin later was written for API version 2, and this is 1/,
  ],
  [
    'a syntax error',
    'plugins: [{ insert: a, from: ./broken.ts }]',
    /line 1: Plugin a cannot be loaded.*broken.ts, line 2/,
  ],
  ['no default export', 'plugins: [{ insert: a, from: ./empty.js }]', /line 1: .*Its default export must be/],
  ['a missing file', 'plugins: [{ insert: a, from: ./gone.ts }]', /line 1: .*Cannot find .*gone.ts/],
  [
    'a missing package',
    'plugins: [{ insert: a, from: not-installed }]',
    /line 1: Plugin a cannot be loaded. Cannot find not-installed/,
  ],
  [
    'an unknown preset',
    '\npreset: tiny',
    /line 2: There is no preset "tiny". Choose from: standard, minimal, code, creator, bare/,
  ],
  ['code in a tag', 'model: !!js/function "x"', /patch.yaml, line 1: Unresolved tag/],
  ['a wider sandbox', '\nsandbox: "off"', /line 2: only your own config.yaml or a flag may set sandbox/],
  ['a grant', 'permissions:\n  allow: [bash]', /line 2: only your own config.yaml or a flag may set permissions.allow/],
  ['another store', 'plugins: [{ disable: store }]', /line 1: only your own config.yaml may change the store/],
])('%s is an error with its file and line, and starts no session', async (_what, patch, message) => {
  const it = await rig([], { ...PLUGINS, 'patch.yaml': patch });
  const runtime = await it.boot();
  await expect(runtime.run('Go.', { ...it.settings, patch: [join(it.cwd, 'patch.yaml')] })).rejects.toThrow(message);
  expect(await runtime.sessions()).toEqual([]);
});

test('config refuses a composition that could run no session', async () => {
  await expect(configOf(await rig(), { preset: 'teams' })).rejects.toThrow(/No plugin provides the loop service/);
});
