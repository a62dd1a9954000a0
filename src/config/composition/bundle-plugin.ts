import { readFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { dirname, extname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { BuildFailure, BuildOptions, OnLoadResult, OnResolveArgs, OnResolveResult, PluginBuild } from 'esbuild';
import { messageOf } from '../../events/errors.js';
import { builtFile, packageRoot } from '../../platform/package-files.js';
import type { FileTracker } from '../layers/file-tracker.js';

/** A file's path or a package's name, with the folders to look for it in; or else the source itself. */
export type PluginModule = { specifier: string; folders: string[] } | { source: string };

/** Verbatim's entry points, and the built files behind them. */
const VERBATIM_ENTRIES = new Map([
  ['verbatim-agent', 'index.js'],
  ['verbatim-agent/testing', 'testing/index.js'],
]);

/** The packages that a plugin shares with Verbatim, and so need not install. */
const SHARED_PACKAGES = ['xstate', 'zod', 'rxjs'];

/** The name that esbuild gives to the entry, which is passed as text. */
const ENTRY = '<stdin>';
/** The namespace of the small modules that stand between a `require` and a shared package. */
const REQUIRED = 'required';

const FILE_SPECIFIER = /^[./]/;
const SCRIPT_FILE = /\.[cm]?[jt]s$/;
const USES_ITS_LOCATION = /import\.meta|__dirname|__filename/;

const BUILD_OPTIONS = {
  bundle: true,
  write: false,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  logLevel: 'silent',
  absWorkingDir: '/',
  tsconfigRaw: {},
  // Packages are resolved as Node resolves them, because it is Node that loads them.
  mainFields: ['main'],
  conditions: [],
} satisfies BuildOptions;

/**
 * Bundles a plugin with its own files, and leaves its packages outside. A change to any of its files thus makes a new
 * module, and `verbatim-agent` is the copy that is running, with no need for a hook in Node's loader.
 */
export async function bundlePlugin(module: PluginModule, tracker: FileTracker): Promise<string> {
  const esbuild = await import('esbuild');
  const importedFolders = new Set<string>();

  function setup(build: PluginBuild): void {
    const resolver = new ImportResolver(build, module, importedFolders);
    build.onResolve({ filter: /./ }, (request) => resolver.resolve(request));
    build.onLoad({ filter: /./, namespace: REQUIRED }, ({ path }) => ({ contents: `export * from '${path}';` }));
    build.onLoad({ filter: /./, namespace: 'file' }, ({ path }) => loadFile(path, tracker));
  }

  try {
    const { outputFiles } = await esbuild.build({
      ...BUILD_OPTIONS,
      stdin: { contents: entrySource(module), loader: 'ts' },
      banner: { js: requireDefinition() },
      plugins: [{ name: 'verbatim', setup }],
    });
    return outputFiles[0]?.text ?? '';
  } catch (error) {
    // A file that the plugin lacks may yet appear in one of these folders.
    for (const folder of importedFolders) tracker.watch(folder);
    throw new Error(describeFailure(error, module));
  }
}

function entrySource(module: PluginModule): string {
  if ('source' in module) return module.source;
  return `import * as all from ${JSON.stringify(module.specifier)}; export default { ...all }.default;`;
}

/** The bundle is an ES module, so CommonJS code in it needs a `require`. */
function requireDefinition(): string {
  const verbatim = JSON.stringify(builtFile('index.js'));
  return `const require = process.getBuiltinModule('node:module').createRequire(${verbatim});`;
}

function describeFailure(error: unknown, module: PluginModule): string {
  const message = (error as Partial<BuildFailure>).errors?.[0];
  if (!message) return messageOf(error);

  const { text, location } = message;
  if (!location) return text;
  if (location.file !== ENTRY) return `/${location.file}, line ${location.line}: ${text}`;
  // The entry of a file or a package is generated, so its line would tell the user nothing.
  return 'source' in module ? `line ${location.line}: ${text}` : text;
}

/** Decides for each import whether it is bundled, left for Node to load, or refused. */
class ImportResolver {
  readonly #build: PluginBuild;
  readonly #module: PluginModule;
  readonly #importedFolders: Set<string>;
  readonly #verbatimFolder = packageRoot();

  /** The folder of each imported file is added to `importedFolders`. */
  constructor(build: PluginBuild, module: PluginModule, importedFolders: Set<string>) {
    this.#build = build;
    this.#module = module;
    this.#importedFolders = importedFolders;
  }

  /** Returns undefined to let esbuild resolve and bundle the import in its usual way. */
  async resolve(request: OnResolveArgs): Promise<OnResolveResult | undefined> {
    const { path } = request;
    const isNestedSearch = request.pluginData;
    if (isNestedSearch) return undefined;
    if (isBuiltin(path)) return { external: true };
    if (VERBATIM_ENTRIES.has(path) || SHARED_PACKAGES.includes(path)) return this.#resolveShared(request);

    // The user has approved a source by reading it, so there must be nothing more to read.
    if ('source' in this.#module) {
      return refuse(`It cannot import ${path}: only verbatim-agent, xstate, zod, rxjs and Node's modules`);
    }

    const isFile = FILE_SPECIFIER.test(path);
    if (isFile) this.#importedFolders.add(dirname(resolve(request.resolveDir, path)));
    if (request.importer === ENTRY) return this.#resolveEntry(request, this.#module.folders);
    if (isFile || path.startsWith('#')) return undefined;
    return this.#resolvePackage(request);
  }

  async #resolveShared(request: OnResolveArgs): Promise<OnResolveResult> {
    // Node may be too old to require an ES module, so a module in the bundle imports it.
    if (request.kind === 'require-call') return { path: request.path, namespace: REQUIRED };

    const entry = VERBATIM_ENTRIES.get(request.path);
    const file = entry ? builtFile(entry) : await this.#search([this.#verbatimFolder], request);
    return externalFile(String(file));
  }

  async #resolveEntry(request: OnResolveArgs, folders: string[]): Promise<OnResolveResult> {
    const file = await this.#search([...folders, this.#verbatimFolder], request);
    return file ? { path: file, external: false } : refuse(`Cannot find ${request.path}`);
  }

  async #resolvePackage(request: OnResolveArgs): Promise<OnResolveResult> {
    const file = await this.#search([request.resolveDir], request);
    if (file) return request.kind === 'require-call' ? { path: file, external: true } : externalFile(file);

    // A `require` or a dynamic import may be optional, so it is left to fail when it runs.
    return request.kind === 'import-statement' ? refuse(`Cannot find ${request.path}`) : { external: true };
  }

  async #search(folders: string[], { path, kind }: OnResolveArgs): Promise<string | undefined> {
    for (const resolveDir of folders) {
      const found = await this.#build.resolve(path, { kind, resolveDir, pluginData: true });
      if (found.path) return found.path;
    }
    return undefined;
  }
}

function externalFile(path: string): OnResolveResult {
  return { path: pathToFileURL(path).href, external: true };
}

function refuse(text: string): OnResolveResult {
  return { errors: [{ text }] };
}

/** Reads one of the plugin's files. A bundle has no location, so a script that asks for its own is given it here. */
async function loadFile(path: string, tracker: FileTracker): Promise<OnLoadResult | undefined> {
  tracker.use(path);
  if (!SCRIPT_FILE.test(path)) return undefined;

  const loader = extname(path).endsWith('ts') ? 'ts' : 'js';
  const contents = await readFile(path, 'utf8');
  if (!USES_ITS_LOCATION.test(contents)) return { contents, loader };

  const { transform } = await import('esbuild');
  try {
    const { code } = await transform(contents, { loader, define: locationConstants(path) });
    return { contents: code };
  } catch {
    // The build itself will say where the syntax error is.
    return { contents, loader };
  }
}

function locationConstants(path: string): Record<string, string> {
  const url = JSON.stringify(pathToFileURL(path).href);
  const file = JSON.stringify(path);
  const folder = JSON.stringify(dirname(path));
  return {
    'import.meta.url': url,
    'import.meta.filename': file,
    'import.meta.dirname': folder,
    __filename: file,
    __dirname: folder,
  };
}
