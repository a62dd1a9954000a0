import type { Codec } from '../codecs/codec.js';
import { defersTools, partTools, withDeferredNames } from '../core/turn/deferred-tools.js';
import {
  appendedSection,
  offeredTools,
  toHeaderSection,
  toolSchemas,
  withUsersPrompt,
} from '../core/turn/header-parts.js';
import { pluginSource } from '../core/turn/plugin-source.js';
import { type StepEnvironment, type StepSetup, setUpStep } from '../core/turn/step-setup.js';
import { textOf } from '../events/content.js';
import type { Settings } from '../events/settings.js';
import type { Data, EventOf, Header, Source } from '../events/vocabulary.js';
import type { Named, Registered, Registry } from '../kernel/plugin.js';
import { NO_HOST_RULES } from '../permissions/hosts/host-rules.js';
import { effectiveRights } from '../permissions/rights.js';
import type { RecordedStep } from '../projections/questions/recording.js';
import { projections } from '../seams/projection.js';
import { type ContextSource, context, sections } from '../seams/prompt.js';
import { toolHooks } from '../seams/tools.js';
import { chooseCompactor, chooseLoop, type ReplayPlugins } from './services.js';
import { pluginId } from './sources.js';

/** Says which parts of a step come from running plugins. The rest comes from the log. */
export interface StepSources extends ReplayPlugins {
  /** Present if the model's options are to be made from today's providers and config. */
  todaysDefaults?: Omit<StepEnvironment, 'keyOf'>;
  /** Whether the system prompt and the tools are today's too, so that nothing of the recorded header is left. */
  rebuildsHeader: boolean;
  /** Whether the list of tools is today's as a whole. */
  rebuildsTools: boolean;
  /** Takes the place of the recorded system prompt of the user's. */
  system?: string;
  /** Takes the place of the recorded addition to the system prompt. */
  appendSystem?: string;
  pluginCodecs: Codec[];
}

/** Sets up a step as the replay runs it. The caller adds the model provider. */
export function setUpReplayedStep(
  sources: StepSources,
  step: RecordedStep,
  configured: Data<'session/configured'>,
  recorded: Pick<StepSetup, 'header' | 'sideOptions'>,
): Omit<StepSetup, 'provider'> {
  const { scope, todaysDefaults } = sources;
  const recordedHeader = recorded.header;
  const route = step.described?.route ?? recordedHeader.route;
  const appendSystem = sources.appendSystem ?? configured.settings.appendSystem;
  // The recording says which attempts were tried again, so no limit on retries applies.
  const maxRetries = Number.POSITIVE_INFINITY;
  // A replay may start only some of the servers, so their tools are not counted again.
  const schemas = defersTools(recordedHeader) ? 'deferred' : 'full';
  const settings: Settings = {
    ...configured.settings,
    system: sources.system ?? configured.settings.system,
    appendSystem,
    maxRetries,
    toolSchemas: schemas,
    baseUrl: route.baseUrl,
  };

  // No request is sent, so any text serves as the key.
  const today = todaysDefaults && setUpStep(scope, settings, { ...todaysDefaults, keyOf: () => 'none' });
  const { codec, options } = today?.header ?? recordedHeader;
  const header =
    sources.rebuildsHeader && today
      ? today.header
      : { ...amendHeader(recordedHeader, sources, settings), route, codec, options };

  return {
    settings: today?.settings ?? { ...settings, maxOutputTokens: step.described?.maxOutputTokens },
    header,
    sideOptions: (today ?? recorded).sideOptions,
    pluginCodecs: sources.pluginCodecs,
    projections: scope.list(projections),
    compactor: chooseCompactor(sources, configured.plugins),
    loopPlugin: chooseLoop(sources, configured.plugins).plugin,
    // What the turn hooks said is among the recorded inputs.
    turnHooks: [],
    context: contextSources(sources, step, settings),
    hooks: listRerun(sources, toolHooks),
    tools: new Map(),
    rights: effectiveRights(configured.settings, configured.permissions, configured.importedRules),
    hostRules: NO_HOST_RULES,
    price: undefined,
    key: undefined,
  };
}

function listRerun<T extends Named>({ scope, isRerun }: ReplayPlugins, registry: Registry<T>): Registered<T>[] {
  return scope.list(registry).filter((entry) => isRerun(pluginSource(entry)));
}

/** Returns the sources that are rerun, and one for each other recorded note, in the order of the recorded notes. */
function contextSources(
  plugins: ReplayPlugins,
  { notes, request }: RecordedStep,
  settings: Settings,
): Registered<ContextSource>[] {
  const recorded = notes.filter(({ source }) => !plugins.isRerun(source)).map(repeatNote);
  // A step that logged neither a note nor a request may have been stopped before it asked for any notes.
  const hasAsked = request !== undefined || notes.length > 0;
  const rerun = hasAsked ? rerunContext(plugins, settings) : [];

  const order = [...notes.map(({ source }) => source), ...rerun.map(pluginSource)];
  return [...recorded, ...rerun].sort((a, b) => order.indexOf(pluginSource(a)) - order.indexOf(pluginSource(b)));
}

function rerunContext(plugins: ReplayPlugins, settings: Settings): Registered<ContextSource>[] {
  const { deferred } = partTools(offeredTools(plugins.scope, settings), settings);
  const rerunTools = deferred.filter((tool) => plugins.isRerun(pluginSource(tool)));
  return withDeferredNames(listRerun(plugins, context), rerunTools);
}

/** Makes a context source that gives a recorded note again. */
function repeatNote({ source, data }: EventOf<'context/added'>): Registered<ContextSource> {
  const note = { key: data.key, text: textOf(data.content), warning: data.warning };
  return { plugin: pluginId(source), item: { name: data.key, notes: () => [note] } };
}

/** Returns the recorded header, with today's sections and tools from the sources that are rerun. */
function amendHeader(header: Header, sources: StepSources, settings: Settings): Header {
  const { scope, isRerun } = sources;
  const recordedSections = header.system.filter(({ source }) => source !== 'user');
  const pluginSections = replaceRerun(recordedSections, scope.list(sections).map(toHeaderSection), isRerun);
  const system = withUsersPrompt(pluginSections, settings.system);

  const offered = offeredTools(scope, settings);
  const todaysTools = toolSchemas(partTools(offered, settings).described, settings);
  // A tool that wraps the others describes them all, so it changes when any of them does.
  const hasChangedWrapper = offered.some(({ item }) => item.wrapsTools) && offered.map(pluginSource).some(isRerun);
  const tools =
    sources.rebuildsTools || hasChangedWrapper ? todaysTools : replaceRerun(header.tools, todaysTools, isRerun);

  return { ...header, system: [...system, ...appendedSection(settings.appendSystem)], tools };
}

/** Puts today's parts from rerun sources in the place of the recorded ones. New parts go last, and lost ones go. */
function replaceRerun<Part extends { name: string; source: Source }>(
  recorded: Part[],
  today: Part[],
  isRerun: (source: Source) => boolean,
): Part[] {
  const rerunParts = today.filter(({ source }) => isRerun(source));
  const rerunByName = new Map(rerunParts.map((part) => [part.name, part]));

  const inRecordedOrder = recorded
    .filter(({ name, source }) => rerunByName.has(name) || !isRerun(source))
    .map((part) => rerunByName.get(part.name) ?? part);
  return [...new Set([...inRecordedOrder, ...rerunByName.values()])];
}
