import { listApprovals } from '../archive/approvals.js';
import type { ContextReport } from '../archive/context.js';
import { type Change, diffRequests } from '../archive/difference.js';
import { exportSessions } from '../archive/exports/export.js';
import { markdownTranscript } from '../archive/exports/transcript.js';
import { forkSession } from '../archive/fork.js';
import { Pictures } from '../archive/pictures/pictures.js';
import { type RebuiltRequest, rebuildRequest } from '../archive/rebuild.js';
import { type Renamed, renameSession } from '../archive/rename.js';
import type { RequestNumber } from '../archive/request-number.js';
import { type CacheCauses, type Costs, readCacheReport } from '../archive/spending.js';
import { readTree } from '../archive/tree.js';
import { type Verification, verifySessions, verifyStore } from '../archive/verify.js';
import { explainText, type Why, type WhyOptions } from '../archive/why/why.js';
import { loadPluginCodecs, type OpenUserPlugins, openNoPlugins } from '../config/composition/user-plugins.js';
import type { Defaults } from '../config/layers/schema.js';
import { findSession, listFamily, type SessionInfo } from '../core/log/catalog.js';
import { withPluginCodecs } from '../core/log/plugin-codecs.js';
import { readEvents } from '../core/log/read-log.js';
import { SYSTEM_AMBIENT } from '../core/log/system-ambient.js';
import { VerbatimError } from '../events/errors.js';
import type { Prices } from '../events/usage.js';
import { type Event, qualifiedModel } from '../events/vocabulary.js';
import type { Imported, ImportOptions } from '../foreign/importers/import-path.js';
import { createImportServices } from '../foreign/importers/import-services.js';
import { collectSecrets } from '../foreign/secrets.js';
import type { Environment } from '../platform/files/home.js';
import type { Secrets } from '../platform/secrets.js';
import type { CacheReport } from '../projections/questions/cache.js';
import type { Match } from '../projections/questions/provenance.js';
import type { TreeReport } from '../projections/selectors/tree-report.js';
import type { Approval } from '../projections/session/waiting.js';
import type { Ambient } from '../seams/ambient.js';
import type { Projection } from '../seams/projection.js';
import type { LogSource, Store } from '../seams/store.js';
import { importWithPlugins, projectSession } from './archive-plugins.js';
import { type KeepingMethods, keepingMethods } from './keeping-methods.js';
import { type ContextHtmlOptions, type ContextOptions, drawContext, profileContext } from './methods/context-method.js';
import { findSessions, type SessionsOptions } from './methods/find-sessions.js';
import { type CostOptions, type PeriodOptions, sumCacheBreaks, sumCosts } from './methods/spending-methods.js';

/** What can be done with a store and no open session. A `session` is an id, a unique prefix of one, or `last`. */
export interface Archive extends KeepingMethods {
  /** Lists sessions, newest first. With `search`, it lists those whose conversation holds that text. */
  sessions(options?: SessionsOptions): Promise<(SessionInfo & { match?: Pick<Match, 'seq' | 'excerpt'> })[]>;
  /** Lists the calls that wait for `answer`, in one session or in the whole store, oldest first. */
  approvals(session?: string): Promise<Approval[]>;
  /** Reads a session's events. A fork's begin with those that it inherits. */
  log(session: string): Promise<Event[]>;
  /** Builds the body of request `n`, counted from 1, from the events before it. */
  request(session: string, n: RequestNumber): Promise<RebuiltRequest>;
  /** Checks a session and its descendants, or with no argument the whole store. */
  verify(session?: string): Promise<Verification>;
  /**
   * Finds each place that holds a text, and the requests that showed it. It looks in a session and its descendants,
   * or with no session in the whole store.
   */
  why(session: string | undefined, text: string, options?: WhyOptions): Promise<Why>;
  /** Lists what changed from request `n` to request `m`. */
  diff(session: string, n: RequestNumber, m: RequestNumber): Promise<{ identical: boolean; changes: Change[] }>;
  /** Sets each request's predicted cache hit beside the reported one, and names the breaks. */
  cache(session: string): Promise<CacheReport>;
  /** Adds up the breaks of the cache by cause, in a session and its descendants, or with no session in the whole store. */
  cacheCauses(session?: string, options?: PeriodOptions): Promise<CacheCauses>;
  /** Sums the cost of a session and its descendants, or with no session of the whole store. */
  cost(session?: string, options?: CostOptions): Promise<Costs>;
  /** Says what the input of a request, a session with its descendants or the whole store was spent on. */
  context(session?: string, options?: ContextOptions): Promise<ContextReport>;
  /** Draws a session's context, or with no session the usage of the whole store, as one HTML page to share. */
  contextHtml(session?: string, options?: ContextHtmlOptions): Promise<{ html: string; problems: string[] }>;
  /** @internal What the web app draws. */
  pictures(): Pictures;
  /** Gives a session and its descendants, each with its status and its own usage. */
  tree(session: string): Promise<TreeReport>;
  /** Gives the state of a projection, or of the one with this name, that a plugin of this runtime adds. */
  project<State = unknown>(session: string, projection: Projection<State> | string): Promise<State>;
  /** Starts a session that inherits the events up to and including `at`, which by default is the last. */
  fork(session: string, options?: { at?: number }): Promise<{ session: string }>;
  /** Gives a session a title, also while it is open here or in another process. The model never sees the title. */
  rename(session: string, title: string): Promise<Renamed>;
  /**
   * Gives the text of an export. As JSON Lines it holds the descendants, and all that `verify` and `replay` need.
   * `files` adds the content of changed files, which `changes` and `undo` need, and the model may never have seen.
   */
  export(session: string, options?: { format?: 'jsonl' | 'markdown'; files?: boolean }): Promise<string>;
  /**
   * Imports an export of Verbatim's, or another program's log or home folder. With no path, it imports what is new in
   * the usual homes of all programs that have an importer.
   */
  import(path?: string, options?: ImportOptions): Promise<Imported>;
}

/** Looks prices up in the user's config. */
export function configuredPrices({ models }: Defaults): Prices {
  return (route) => models?.[qualifiedModel(route)]?.price;
}

/** What an archive may use beside its store. */
export interface ArchiveContext {
  defaults?: Defaults;
  ambient?: Ambient;
  env?: Environment;
  /** Gives the keys that a title must not hold. By default they are those in `env`. */
  findSecrets?(): Promise<Secrets>;
  /** Called only for an import, for a projection, and for a log that names a codec which is not built in. */
  openPlugins?: OpenUserPlugins;
}

/** Makes the archive of a store. `store` is called for each use, and may throw once the store is closed. */
export function createArchive(store: () => Store, context: ArchiveContext = {}): Archive {
  const { defaults = {}, ambient = SYSTEM_AMBIENT, env, openPlugins = openNoPlugins } = context;
  const prices = configuredPrices(defaults);
  const find = (session: string) => findSession(store(), session);
  const logs = () => withPluginCodecs(store(), () => loadPluginCodecs(openPlugins));
  const spending = () => ({ store: store(), logs: logs(), prices, env });

  // Each method is async, so that a closed store rejects its promise and does not throw at the caller.
  return {
    sessions: async (options = {}) => findSessions(store(), options),
    approvals: async (session) => listApprovals(store(), session),
    log: async (session) => readEvents(store(), await find(session)),
    request: async (session, n) => rebuildRequest(logs(), await find(session), n),
    async verify(session) {
      const sessions = await listFamily(store(), session);
      return session === undefined ? verifyStore(store(), logs(), sessions) : verifySessions(logs(), sessions);
    },
    why: async (session, text, options = {}) =>
      explainText({ store: store(), logs: logs(), env }, session, text, options),
    diff: async (session, n, m) => compareRequests(logs(), await find(session), n, m),
    cache: async (session) => readCacheReport(logs(), await find(session), prices),
    cacheCauses: async (session, options = {}) => sumCacheBreaks(spending(), session, options),
    cost: async (session, options = {}) => sumCosts(spending(), session, options),
    context: async (session, options = {}) => profileContext(spending(), session, options),
    contextHtml: async (session, options = {}) => drawContext(spending(), session, options),
    pictures: () => new Pictures(spending()),
    tree: async (session) => readTree(store(), await find(session), prices),
    project: async (session, projection) => projectSession(openPlugins, store(), await find(session), projection),
    fork: async (session, { at } = {}) => ({ session: await forkSession(store(), ambient, await find(session), at) }),
    async rename(session, title) {
      const id = await find(session);
      const secrets = (await context.findSecrets?.()) ?? collectSecrets(env);
      return renameSession({ store: store(), ambient, secrets }, id, title);
    },
    ...keepingMethods(store, ambient, env),
    export: async (session, options = {}) => exportAs(store(), await find(session), options),
    async import(path, options = {}) {
      const services = createImportServices({ store: store(), ambient }, { env, models: defaults.models });
      return importWithPlugins(openPlugins, services, path === undefined ? { env: env ?? {} } : { path }, options);
    },
  };
}

async function exportAs(store: Store, session: string, { format, files }: { format?: string; files?: boolean }) {
  if (format !== 'markdown') return exportSessions(store, await listFamily(store, session), { files });
  if (files) throw new VerbatimError('usage', 'A Markdown transcript cannot hold files. Export them as JSON Lines.');
  return markdownTranscript(session, await readEvents(store, session));
}

async function compareRequests(
  store: LogSource,
  session: string,
  n: RequestNumber,
  m: RequestNumber,
): ReturnType<Archive['diff']> {
  const before = await rebuildRequest(store, session, n);
  const after = await rebuildRequest(store, session, m);
  const identical = before.ok !== null && before.sent.data.sha256 === after.sent.data.sha256;
  return { identical, changes: await diffRequests(before, after) };
}
