// Builds everything in dist/ but the types, which tsc writes.
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';
import { licenceTexts } from './licences.js';

/** Installed, these would take over 20 MiB. Each is bundled by itself, for the command and the library to load on first use. */
const VENDORED = {
  mcp: '@modelcontextprotocol/client',
  acp: '@agentclientprotocol/sdk',
  jsonc: 'jsonc-parser',
  toml: 'smol-toml',
};

/** Some runs of the command need these. Each is bundled by itself, and the launcher keeps its compiled code too. */
const CACHED = { yaml: 'yaml', prices: '@pydantic/genai-prices', unbash: 'unbash' };

/** These are small and are not installed, so the library carries them along. A path is bundled where a name is not. */
const CARRIED = {
  ignore: './node_modules/ignore/index.js',
  'node-diff3': './node_modules/node-diff3/dist/js/diff3.mjs',
};

/** Only this build of it can be tree-shaken. */
const TREE_SHAKEN = { rxjs: './node_modules/rxjs/dist/esm/index.js' };

/** The command loads these from node_modules: native code, and what few runs need. */
const INSTALLED = [
  'sqlite3',
  'pg',
  'pg-boss',
  'vscode-jsonrpc',
  '@vscode/ripgrep',
  'esbuild',
  'diff',
  'http-proxy-agent',
  'https-proxy-agent',
  'aws4fetch',
];

const forNode = { bundle: true, platform: 'node', target: 'node20' } satisfies BuildOptions;

const forReact = {
  bundle: true,
  minify: true,
  format: 'esm',
  define: { 'process.env.NODE_ENV': '"production"' },
} satisfies BuildOptions;

/**
 * For the bundles that scripts/launcher.cjs runs. Each is one function, which the launcher calls.
 * They are CommonJS, because an import of one of Node's own modules also loads all that the module would load lazily.
 */
const forLauncher = {
  ...forNode,
  outdir: 'dist/cli',
  outExtension: { '.js': '.cjs' },
  format: 'cjs',
  minify: true,
  conditions: ['module'],
  // Code from V8's cache cannot use import(), so that becomes a call of the launcher's `require`.
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': 'IMPORT_META_URL' },
  banner: { js: "(function(require,module,exports,IMPORT_META_URL){'use strict';" },
  footer: { js: '})' },
} satisfies BuildOptions;

/** The library shares its dependencies with the program that embeds it. */
const library: BuildOptions = {
  ...forNode,
  entryPoints: { index: 'src/index.ts', 'testing/index': 'src/testing/index.ts' },
  outdir: 'dist',
  splitting: true,
  format: 'esm',
  packages: 'external',
  alias: { ...aliases(VENDORED, '#vendor'), ...CARRIED },
  external: ['#vendor/*'],
};

const vendoredPackages: BuildOptions = {
  ...forNode,
  entryPoints: VENDORED,
  outdir: 'dist/vendor',
  format: 'esm',
  minify: true,
  external: ['zod'],
  // The other build of jsonc-parser loads its files in a way that cannot be bundled.
  mainFields: ['module', 'main'],
};

const workerThreads: BuildOptions = {
  ...forNode,
  entryPoints: {
    'code-worker': 'src/plugins/code/worker.ts',
    'image-worker': 'src/platform/images/worker.ts',
    'tap-worker': 'src/foreign/tap/worker.ts',
  },
  outdir: 'dist',
  format: 'esm',
  packages: 'external',
};

/** This thread carries its libraries along. Installed, they would take 8 MiB. */
const htmlThread: BuildOptions = {
  ...forNode,
  entryPoints: { 'html-worker': 'src/tools/web/html-worker.ts' },
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  format: 'cjs',
  minify: true,
};

/** This thread carries its libraries along too. Loading them file by file would take half a second. */
const importThread: BuildOptions = {
  ...forNode,
  entryPoints: { 'import-worker': 'src/foreign/importers/drafts/worker.ts' },
  outdir: 'dist',
  format: 'esm',
  minify: true,
  alias: TREE_SHAKEN,
  external: [...INSTALLED, CACHED.prices],
};

/** Each of these programs carries one cloud's own library for credentials. Installed, they would be far larger. */
const credentialPrograms: BuildOptions = {
  ...forNode,
  entryPoints: ['aws', 'google', 'azure'].map((cloud) => `src/providers/model/clouds/${cloud}/fetch-credentials.ts`),
  outbase: 'src/providers/model/clouds',
  outdir: 'dist/clouds',
  outExtension: { '.js': '.cjs' },
  format: 'cjs',
  minify: true,
  // The libraries tell their errors apart by the names of the classes.
  keepNames: true,
  // Only these builds of the libraries can be tree-shaken.
  mainFields: ['module', 'main'],
};

/**
 * The command carries its dependencies along, because resolving them file by file would triple its start-up time.
 * What `run` reaches should not `import()` a file of ours: esbuild would wrap each module that the file shares in a
 * function, which Node parses twice.
 */
const command: BuildOptions = {
  ...forLauncher,
  entryPoints: { bundle: 'src/frontends/cli/main.ts', run: 'src/frontends/cli/main-run.ts' },
  alias: {
    ...aliases(VENDORED, '#vendor'),
    ...aliases(CACHED, '#cached'),
    ...TREE_SHAKEN,
  },
  external: ['#vendor/*', '#cached/*', ...INSTALLED],
};

const cachedPackages: BuildOptions = { ...forLauncher, entryPoints: CACHED };

/** Ink and React are bundled, so that a user installs neither and the UI starts quickly. */
const terminalUi: BuildOptions = {
  ...forNode,
  ...forReact,
  entryPoints: ['src/frontends/tui/main.tsx'],
  outfile: 'dist/cli/tui.mjs',
  alias: { 'is-in-ci': './scripts/not-in-ci.js' },
  // Ink imports its developer tools where $DEV is set. It gets the empty file that is written below.
  external: ['*/devtools.js'],
  banner: { js: "const require=process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
};

const webApp: BuildOptions = {
  ...forReact,
  entryPoints: {
    app: 'web/main.tsx',
    'shared-page': 'web/usage/shared-page.tsx',
    index: 'web/index.html',
    icon: 'web/icon.svg',
  },
  loader: { '.html': 'copy', '.svg': 'copy' },
  outdir: 'dist/web',
};

/** Points each package at its own bundle, as `yaml` at `#cached/yaml`. */
function aliases(packages: Record<string, string>, prefix: string): Record<string, string> {
  return Object.fromEntries(Object.entries(packages).map(([bundle, name]) => [name, `${prefix}/${bundle}`]));
}

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist/cli', { recursive: true });

const bundles = [
  library,
  vendoredPackages,
  workerThreads,
  htmlThread,
  importThread,
  credentialPrograms,
  command,
  cachedPackages,
  terminalUi,
  webApp,
];
const results = await Promise.all(bundles.map((options) => build({ ...options, metafile: true })));
const bundledFiles = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));

copyFileSync('scripts/launcher.cjs', 'dist/cli/main.cjs');
copyFileSync('scripts/heap.cjs', 'dist/cli/heap.cjs');
writeFileSync('dist/cli/devtools.js', '');
writeFileSync('dist/LICENSES.txt', licenceTexts(bundledFiles));
