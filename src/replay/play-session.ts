import { BUILT_IN_CODECS, findCodec } from '../codecs/known-codecs.js';
import { builtInProvider } from '../config/composition/built-in-services.js';
import type { Composition } from '../config/composition/composition.js';
import { toPublicError } from '../config/composition/plugin-errors.js';
import { defaultsFor } from '../config/layers/schema.js';
import { workspace } from '../config/resolve-settings.js';
import { type LogServices, LogWriter } from '../core/log/log-writer.js';
import { readBlob } from '../core/log/read-log.js';
import { pluginSource } from '../core/turn/plugin-source.js';
import { VerbatimError } from '../events/errors.js';
import type { Source } from '../events/vocabulary.js';
import { IN_MEMORY } from '../providers/store/sqlite/file.js';
import { openSqlite } from '../providers/store/sqlite/open.js';
import { loop } from '../seams/loop.js';
import { listPluginCodecs } from '../seams/protocol.js';
import type { LogSource } from '../seams/store.js';
import { type World, worlds } from '../seams/world.js';
import type { SessionServices } from '../session/services.js';
import { type Divergence, explainMismatch } from './divergence.js';
import { movedWorld } from './moved-world.js';
import { type PlanOptions, planReplay, type ReplayPlan } from './plan.js';
import { type Mismatch, Player, type PlayerOptions } from './player.js';
import type { Recording } from './read-recording.js';
import { chooseLoop } from './services.js';
import type { StepSources } from './step-setup.js';

/** The rows that a preset, a profile, a patch or a given plugin changes are rerun, in place of the recorded ones. */
export interface PlayOptions extends PlanOptions {
  /** Use this runtime's config and plugins, and today's instruction files, instead of the recorded ones. */
  current?: boolean;
  /** Today's workspace, with its instruction files. The default is the current folder. */
  cwd?: string;
  /** Takes the place of the recorded `system`. */
  system?: string;
  /** Takes the place of the recorded addition to the system prompt. */
  appendSystem?: string;
  /** Called with each warning, such as that a project's config is ignored. */
  onNotice?(text: string): void;
}

export type PlayServices = Omit<LogServices, 'store'> & Pick<SessionServices, 'configLoader' | 'credentialsIn'>;

/** What came of playing one session. */
export interface Played {
  /** The log that the replay wrote. It lacks the blobs that it shares with the recording. */
  log: LogSource;
  divergence: Divergence | undefined;
}

/** Plays one session, with no model and no tool. The replay's log lasts for as long as `use` takes. */
export async function playSession<Result>(
  services: PlayServices,
  recording: Recording,
  options: PlayOptions & Pick<PlayerOptions, 'acceptsOtherBytes'>,
  use: (played: Played) => Result | Promise<Result>,
): Promise<Result> {
  const plan = await planReplay(services.configLoader, recording.configs, options);
  const composition = await services.configLoader.openComposition(plan.loadLayers, plan.trust);
  const { scope } = composition;
  const store = await openSqlite(IN_MEMORY);
  let world: World | undefined;

  try {
    composition.onNotice((text) => options.onNotice?.(text));
    const sources = createStepSources(composition, plan, recording, options);
    const loopSource = findLoopSource(sources, recording);
    checkCodecs(sources, recording);

    const cwd = workspace(options.cwd ?? '.');
    const env = services.credentialsIn(scope).toolEnvironment();
    // The world only reads instruction files, so it needs no sandbox.
    world = scope.get(worlds).open({ cwd, env, passed: {}, tree: recording.session, rights: { sandbox: 'off' } });
    await world.ready();
    // The plugins see the workspace under the path that it had in the recording.
    await composition.enterWorkspace({ world, isLocal: true, hasLocalPaths: false, env });

    const { acceptsOtherBytes } = options;
    const mismatch = await play({ ...services, store }, recording, world, { sources, acceptsOtherBytes });
    const divergence =
      mismatch && (await explainMismatch(mismatch, recording, store, loopSource, sources.pluginCodecs));
    return await use({ log: store, divergence });
  } catch (error) {
    throw toPublicError(error);
  } finally {
    await Promise.all([world?.close(), composition.dispose(), store.close()]);
  }
}

function createStepSources(
  composition: Composition,
  plan: ReplayPlan,
  { cacheKey, pluginCodecs }: Recording,
  options: PlayOptions,
): StepSources {
  const { rows, defaults } = composition.config;
  const todaysDefaults: StepSources['todaysDefaults'] = {
    cacheKey,
    permissions: defaults.permissions,
    defaultsFor: (model) => defaultsFor(defaults, model),
  };
  return {
    scope: composition.scope,
    rows,
    isRerun: plan.isRerun,
    todaysDefaults: plan.rebuildsModelOptions ? todaysDefaults : undefined,
    rebuildsHeader: Boolean(options.current),
    rebuildsTools: plan.rebuildsTools,
    system: options.system,
    appendSystem: options.appendSystem,
    pluginCodecs: [...listPluginCodecs(composition.scope), ...pluginCodecs],
  };
}

/** Returns the source of the last turn's loop. Throws, before anything is played, if any turn's loop is missing. */
function findLoopSource(sources: StepSources, { configs }: Recording): Source {
  const loops = configs.map(({ plugins }) => chooseLoop(sources, plugins));
  return pluginSource(loops.at(-1) ?? { plugin: builtInProvider(loop).id });
}

/** Throws, before anything is played, if a request was made with a codec that is not to be had. */
function checkCodecs({ pluginCodecs }: StepSources, { turns }: Recording): void {
  const codecs = [...BUILT_IN_CODECS, ...pluginCodecs];
  const used = turns.flatMap(({ steps }) => steps).map(({ header }) => header?.codec);
  const missing = used.find((codec) => codec && !findCodec(codecs, codec));
  if (!missing) return;

  const fault = `The session used the codec ${missing.id} ${missing.version}, which this release lacks.`;
  throw new VerbatimError('unavailable', `${fault} If a plugin supplies it, give that to the replay, as with --patch.`);
}

/** Plays the recording into a new log in the given store. */
async function play(
  services: LogServices,
  { session, source, turns }: Recording,
  world: World,
  options: Pick<PlayerOptions, 'sources' | 'acceptsOtherBytes'>,
): Promise<Mismatch | undefined> {
  const log = await LogWriter.open(services, session);
  log.append({ type: 'session/created', source: 'core', data: { parent: null, depth: 0, origin: null } });

  const player = new Player(
    {
      ...options,
      secrets: services.secrets,
      ambient: services.ambient,
      log,
      worldAt: (cwd) => movedWorld(world, cwd),
      readBlob: (ref) => readBlob(source, session, ref),
    },
    turns,
  );
  try {
    return await player.play();
  } finally {
    await log.close();
  }
}
