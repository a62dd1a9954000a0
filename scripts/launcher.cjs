#!/usr/bin/env node
// Runs the command's bundles from the code that earlier runs compiled. Node's own compile cache holds only a file's top level.
const { isAscii } = require('node:buffer');
const { hash } = require('node:crypto');
const fs = require('node:fs');
const { pathToFileURL } = require('node:url');
const { Script } = require('node:vm');

/** So many runs each add the functions that they called to the cache. */
const LEARNING_RUNS = 8;
/** The cache lies beside the bundles, so only those who could change the bundles can write it. */
const CACHE_FOLDER = `${__dirname}/cache`;
/** A cache file ends with the SHA-256 of its code, and one byte that counts the runs. */
const TRAILER_BYTES = 33;
/** A run that ends sooner than this is spared the tuning of the heap. */
const TUNE_AFTER_MS = 400;

/** How scripts/build.ts names the packages that have a bundle of their own in this folder. */
const CACHED_PREFIX = '#cached/';
/** The ES modules that the bundles load, all of them with import(). `require` cannot load these on Node 20. */
const ES_MODULE_PREFIXES = ['#vendor/', '@vscode/ripgrep', 'data:', 'file:'];

const loadedBundles = new Map();
let tuneHeap;

// The terminal UI keeps the usual heap. In a small one, collecting the garbage of its frames would hold up typing.
const isTerminalUi = /^(chat$|-)/.test(process.argv[2] ?? 'chat');
setTimeout(() => {
  if (!isTerminalUi) tuneHeap = require('./heap.cjs').tuneHeap;
}, TUNE_AFTER_MS).unref();
loadBundle(process.argv[2] === 'run' ? 'run.cjs' : 'bundle.cjs');

/** Runs a bundle once, and gives its exports. */
function loadBundle(name) {
  if (!loadedBundles.has(name)) {
    const module = { exports: {} };
    compile(name)(requireForBundle, module, module.exports, pathToFileURL(__filename).href);
    loadedBundles.set(name, module.exports);
  }
  return loadedBundles.get(name);
}

function requireForBundle(id) {
  if (id.startsWith(CACHED_PREFIX)) return loadBundle(`${id.slice(CACHED_PREFIX.length)}.cjs`);
  if (ES_MODULE_PREFIXES.some((prefix) => id.startsWith(prefix))) return importAsThenable(id);
  return require(id);
}

/** In a bundle, import() has become a promise for a copy of what `require` gives. A copied thenable is still awaited. */
function importAsThenable(id) {
  const importing = import(id);
  // biome-ignore lint/suspicious/noThenProperty: It is meant to be awaited.
  return { then: importing.then.bind(importing) };
}

/** Gives the function that a bundle holds, and has its compiled code saved when the process ends well. */
function compile(name) {
  const filename = `${__dirname}/${name}`;
  // V8 compares only the source's length, so the name holds the source's time.
  const cacheFile = `${CACHE_FOLDER}/${name}-${process.version}-${process.arch}-${fs.statSync(filename).mtimeMs}`;
  const cached = readCache(cacheFile);

  // Compiled code holds only under the V8 flags that made it.
  tuneHeap?.(false);
  const script = new Script(readSource(filename), { filename, cachedData: cached?.code });
  tuneHeap?.(true);

  const runs = script.cachedDataRejected === false ? cached.runs : 0;
  if (runs < LEARNING_RUNS) {
    process.once('exit', (exitCode) => {
      if (exitCode === 0) writeCache(cacheFile, script, runs + 1);
    });
  }
  return script.runInThisContext();
}

/** Decoding ASCII as Latin-1 gives the same text as UTF-8 does, and is a plain copy. */
function readSource(filename) {
  const bytes = fs.readFileSync(filename);
  return bytes.toString(isAscii(bytes) ? 'latin1' : 'utf8');
}

/** Gives undefined for a file that is missing or altered. V8 would crash on altered code. */
function readCache(file) {
  try {
    const bytes = fs.readFileSync(file);
    const code = bytes.subarray(0, -TRAILER_BYTES);
    const isIntact = checksum(code).equals(bytes.subarray(-TRAILER_BYTES, -1));
    return isIntact ? { code, runs: bytes.at(-1) } : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(file, script, runs) {
  const draft = `${file}.${process.pid}`;
  try {
    fs.mkdirSync(CACHE_FOLDER, { recursive: true });
    const code = script.createCachedData();
    fs.writeFileSync(draft, Buffer.concat([code, checksum(code), Buffer.of(runs)]));
    fs.renameSync(draft, file);
  } catch {
    // A folder that cannot be written costs only time.
    if (fs.existsSync(draft)) fs.unlinkSync(draft);
  }
}

function checksum(code) {
  return hash('sha256', code, 'buffer');
}
