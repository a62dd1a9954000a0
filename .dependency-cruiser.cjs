/** A folder imports only from the rows below its own. docs/architecture.md says what each is for. */
const rows = [
  ['frontends'],
  ['testing'],
  ['index.ts', 'workers', 'doctor'],
  ['runtime'],
  ['replay', 'eval', 'experiments'],
  ['session', 'foreign'],
  ['changes'],
  ['delegation', 'archive'],
  ['config'],
  ['providers', 'tools', 'plugins'],
  ['actors'],
  ['core'],
  ['permissions'],
  ['seams', 'invariants'],
  ['projections'],
  ['codecs'],
  ['kernel', 'workspace', 'other-setups'],
  ['platform'],
  ['events'],
];

const within = (names) => `^src/(${names.join('|')})(/|$)`;

function layerRule(name, row) {
  const allowed = [name, ...rows.slice(row + 1).flat()];
  return {
    name: `layer-${name}`,
    from: { path: within([name]) },
    to: { path: '^src/', pathNot: within(allowed) },
  };
}

const layers = rows.flatMap((names, row) => names.map((name) => layerRule(name, row)));

const PURE = ['events', 'codecs', 'projections', 'invariants'];

const others = [
  { name: 'no-cycles', from: {}, to: { circular: true } },
  { name: 'no-unplaced-folders', from: { path: '^src/', pathNot: within(rows.flat()) }, to: {} },
  { name: 'no-unresolved', from: {}, to: { couldNotResolve: true } },
  {
    // The build bundles these parts whole, and also the packages that are let through.
    name: 'no-dev-dependencies',
    from: {
      path: '^src/',
      pathNot: '^src/frontends/tui/|/clouds/[^/]+/fetch-credentials[.]ts$|/web/html-to-markdown[.]ts$',
    },
    to: {
      dependencyTypes: ['npm-dev'],
      pathNot:
        '@types/|@agentclientprotocol/sdk/|@modelcontextprotocol/client/|/(node-diff3|jsonc-parser|smol-toml|ignore|lowlight|highlight[.]js|@?hono)/',
    },
  },
  {
    name: 'plugins-stay-out-of-the-core',
    from: { path: within(['providers', 'tools', 'plugins']) },
    to: { path: within(['core']) },
  },
  {
    name: 'providers-meet-through-seams',
    from: { path: '^src/providers/([^/]+)/' },
    to: { path: '^src/providers/', pathNot: '^src/providers/$1/' },
  },
  {
    name: 'platform-knows-no-agents',
    from: { path: within(['platform']) },
    to: { path: '^src/', pathNot: '^src/platform/|^src/events/(errors|fields|json)\\.ts$' },
  },
  {
    name: 'folds-are-pure',
    from: { path: within(PURE) },
    to: { pathNot: `${within(PURE)}|node_modules/zod/` },
  },
  {
    name: 'views-run-in-a-browser',
    from: { path: within(['frontends/views']) },
    to: {
      pathNot: `${within(['frontends/views', ...PURE])}|node_modules/(diff|@xstate/store|lowlight|highlight[.]js)/`,
    },
  },
  {
    // Every command's file is loaded at every start. See runtime/load-runtime.ts.
    name: 'commands-load-the-runtime-late',
    from: { path: within(['frontends/cli', 'doctor']) },
    to: { path: '^src/runtime/runtime[.]ts$', dependencyTypesNot: ['type-only'] },
  },
  { name: 'sqlite3-in-one-file', from: { pathNot: 'sqlite-dialect' }, to: { path: 'node_modules/sqlite3/' } },
];

module.exports = {
  forbidden: [...layers, ...others].map((rule) => ({ severity: 'error', ...rule })),
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
