import { existsSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { isWithin } from '../../../platform/files/path-ancestry.js';
import { shellQuote } from '../../../platform/quote.js';
import type { Wrappers } from './wrappers.js';
import { type Zone, zonesAt } from './zones.js';

// Package managers write to a cache of the workspace's own. They never write to the user's, which unconfined programs
// would go on to trust. Only scripts in the sandbox fill that cache, because a command may have left links in it.

/** What the caches of one sandbox are set up from. */
export interface CacheSetting {
  /** The workspace's own cache folder. */
  cache: string;
  cwd: string;
  home: string;
  /** The user's variables. */
  env: Record<string, string>;
  wrappers: Wrappers;
  /** The sandbox's zones, the shallow ones first. A cache that the user has made writable is used as it is. */
  zones: Zone[];
}

/** What a sandbox starts with, so that package managers use its cache. */
export interface CacheSetup {
  variables: Record<string, string>;
  /** Bash source for the sandbox's first process. */
  script: string;
}

/**
 * Defines `borrow <from> <to> <tests of find>`, which makes the user's packages appear in the workspace's cache.
 * The files that pass the tests are copied, because the program rewrites them. All others become links.
 */
const DEFINE_BORROW = `
borrow() {
  local from=$1 to=$2
  shift 2
  [ -d "$from" ] && mkdir -p "$to" || return
  (cd "$from" && find . "$@" -print0 | tar -cf - --null -T -) | tar -xf - -C "$to" --keep-newer-files --no-same-owner
  cp -Rsn "$from"/* "$to"
} </dev/null &>/dev/null`;

/** Returns a wrapper that runs `script` before its program, the first time in a session. */
const onFirstRun = (script: string) => `${DEFINE_BORROW}
mark=\${TMPDIR:-/tmp}/.verbatim-\${0##*/}
if [ ! -e "$mark" ]; then${script}
  : >"$mark"
fi
exec "$program" "$@"`;

/** Points the package managers to the workspace's cache, and lets them find there what the user's caches hold. */
export function setUpCaches(setting: CacheSetting): CacheSetup {
  const { cache } = setting;
  const cargo = setUpCargo(setting);
  const variables = {
    XDG_CACHE_HOME: cache,
    npm_config_cache: join(cache, 'npm'),
    YARN_GLOBAL_FOLDER: join(cache, 'yarn-global'),
    BUN_INSTALL_CACHE_DIR: join(cache, 'bun'),
    PIP_CACHE_DIR: join(cache, 'pip'),
    GOCACHE: join(cache, 'go-build'),
    ...cargo.variables,
    ...setUpGo(setting),
    ...setUpMaven(setting),
  };
  return { variables, script: cargo.script };
}

function setUpCargo({ cache, cwd, home, env, wrappers, zones }: CacheSetting): CacheSetup {
  const users = env.CARGO_HOME || join(home, '.cargo');
  if (isWritable(join(users, 'registry'), zones)) return { variables: {}, script: '' };

  const own = join(cache, 'cargo');
  const paths = (name: string) => `${shellQuote(join(users, name))} ${shellQuote(join(own, name))}`;
  const folders = ['registry/index', 'registry/cache', 'git/db'];
  const borrowing = folders.map((name) => `\n  borrow ${paths(name)} -type f ! -name '*.crate' ! -name '*.pack'`);
  wrappers.wrap('cargo', onFirstRun(borrowing.join('')));

  // Cargo also reads the config in each .cargo above the workspace, and would add a list to itself.
  const isFoundAnyway = users.endsWith('/.cargo') && isWithin(cwd, dirname(users));
  const linked = ['credentials.toml', 'credentials', ...(isFoundAnyway ? [] : ['config.toml', 'config'])];
  const linking = linked
    .filter((name) => existsSync(join(users, name)))
    .map((name) => `set -- ${paths(name)}; [ "$1" -ef "$2" ] || { mkdir -p "\${2%/*}"; ln -sf "$1" "$2"; }`);
  return { variables: { CARGO_HOME: own }, script: linking.join('\n') };
}

function setUpGo({ cache, home, env, wrappers, zones }: CacheSetting): Record<string, string> {
  const usersPath = env.GOPATH || join(home, 'go');
  const usersModules = env.GOMODCACHE || join(usersPath.split(delimiter)[0] ?? '', 'pkg', 'mod');
  if (isWritable(usersModules, zones)) return {};

  // Go writes only to the first folder of GOPATH. It keeps checksums there, wherever the modules are.
  const own = join(cache, 'go');
  const ownModules = join(own, 'pkg', 'mod');

  // Go itself is asked, since `go env -w` may have moved the user's cache.
  const usersVariables = `GOPATH=${shellQuote(env.GOPATH ?? '')} GOMODCACHE=${shellQuote(env.GOMODCACHE ?? '')}`;
  const script = `
  modules=$(${usersVariables} GOTOOLCHAIN=local "$program" env GOMODCACHE 2>/dev/null </dev/null)
  borrow "$modules/cache/download" ${shellQuote(join(ownModules, 'cache', 'download'))} -type f ! -name '*.zip' ! -name '*.mod'`;
  wrappers.wrap('go', onFirstRun(script));
  return { GOPATH: own + delimiter + usersPath, GOMODCACHE: ownModules };
}

function setUpMaven({ cache, home, env, wrappers, zones }: CacheSetting): Record<string, string> {
  const users = findMavenRepository(home, env);
  if (isWritable(users, zones)) return {};

  // Maven rewrites its notes on downloads, and whatever `mvn install` has put there.
  const own = join(cache, 'maven');
  const paths = `${shellQuote(users)} ${shellQuote(own)}`;
  const script = `
  if [ -d ${shellQuote(users)} ] && "$program" --version </dev/null 2>&1 | grep -q 'Maven 3\\.[0-8]\\.'; then
    installed=()
    while IFS= read -r file; do
      installed+=(-o -path "\${file%/*}/*")
    done < <(cd ${shellQuote(users)} && find . -name maven-metadata-local.xml)
    borrow ${paths} -type f '(' ! -name '*.jar' ! -name '*.pom' ! -name '*.sha1' -o -path '*-SNAPSHOT/*' "\${installed[@]}" ')'
  fi`;
  wrappers.wrap('mvn', onFirstRun(script));

  // From 3.9 on, Maven reads a second repository by itself. It splits MAVEN_OPTS at spaces, and knows no quotes.
  const options = [`-Dmaven.repo.local=${own}`, `-Dmaven.repo.local.tail=${users}`];
  return { MAVEN_OPTS: [env.MAVEN_OPTS ?? '', ...options.filter((option) => !/\s/.test(option))].join(' ').trim() };
}

function isWritable(path: string, zones: Zone[]): boolean {
  const real = zonesAt('write', [path])[0]?.path ?? path;
  return zones.findLast((zone) => isWithin(real, zone.path))?.access === 'write';
}

function findMavenRepository(home: string, { MAVEN_OPTS = '' }: Record<string, string>): string {
  const inOptions = MAVEN_OPTS.match(/-Dmaven\.repo\.local=(\S+)/)?.[1];
  const inSettings = readMavenSettings(home).match(/<localRepository>\s*(.+?)\s*<\/localRepository>/)?.[1];
  return inOptions ?? inSettings?.replace(/^\$\{user\.home\}/, home) ?? join(home, '.m2', 'repository');
}

/** Returns the user's settings without their comments, or nothing if they cannot be read. */
function readMavenSettings(home: string): string {
  try {
    return readFileSync(join(home, '.m2', 'settings.xml'), 'utf8').replace(/<!--.*?-->/gs, '');
  } catch {
    return '';
  }
}
