import { join } from 'node:path';
import * as z from 'zod';
import type { Declaration } from '../../events/declare-setting.js';
import { describeIssues, VerbatimError } from '../../events/errors.js';
import { price } from '../../events/price.js';
import { grants } from '../../events/rights.js';
import {
  DECLARED_SETTINGS,
  type SETTINGS,
  type Selection,
  type Settings,
  selection,
  settings,
} from '../../events/settings.js';
import type { Environment } from '../../platform/files/home.js';
import { lenient } from '../../platform/lenient.js';
import { layerHooksSchema } from '../../plugins/hooks.js';
import { languageServers } from '../../plugins/lsp/config.js';
import { mcpServers } from '../../plugins/mcp/servers.js';
import { bodyFields, vendorRows } from '../../providers/model/config.js';
import { agentRows } from '../../providers/subagent/rows.js';

/** What a layer can do to a row. */
export const VERBS = ['insert', 'disable', 'replace', 'merge'] as const;

const pluginId = z.string().regex(/^\w[\w.-]{0,99}$/, 'expected an id of letters, digits, ".", "_" or "-"');

const rowChange = z
  .strictObject({
    insert: pluginId,
    disable: pluginId,
    replace: pluginId,
    merge: pluginId,
    from: z.string().min(1),
    config: z.record(z.string(), z.unknown()),
  })
  .partial()
  .refine(
    (change) => VERBS.filter((verb) => change[verb]).length === 1,
    'expected one of insert, disable, replace and merge',
  )
  .refine(({ from, disable, merge }) => !(from && (disable ?? merge)), {
    path: ['from'],
    message: 'only insert and replace take it',
  })
  .refine(({ config, disable }) => !(config && disable), { path: ['config'], message: 'disable takes none' });

type ConfigPlace = NonNullable<Declaration['config']>;

/** The names of the settings that are declared to have a config key in one of these places. */
type NameAt<Place extends ConfigPlace> = {
  [Name in keyof typeof SETTINGS]: (typeof SETTINGS)[Name] extends { config: Place } ? Name : never;
}[keyof typeof SETTINGS];

function namesAt<Place extends ConfigPlace>(...places: Place[]): NameAt<Place>[] {
  const declared = DECLARED_SETTINGS.filter(([, { config }]) => places.some((place) => place === config));
  return declared.map(([name]) => name as NameAt<Place>);
}

function pick<Source extends object, Name extends keyof Source>(source: Source, names: Name[]): Pick<Source, Name> {
  return Object.fromEntries(names.map((name) => [name, source[name]])) as Pick<Source, Name>;
}

/** The preset and the profile choose the layers, so the merged layers cannot give their defaults. */
function withoutSelection<Name extends string>(names: Name[]) {
  return names.filter((name): name is Exclude<Name, keyof Selection> => !(name in selection.shape));
}

const TOP_LEVEL_NAMES = namesAt('top-level', 'both');
const ALL_MODELS_NAMES = namesAt('both');

const modelEntry = z.strictObject({
  ...pick(settings.shape, namesAt('per-model', 'both')),
  price: price.optional(),
  body: bodyFields.optional(),
});

const strictConfig = z
  .strictObject({
    ...pick(settings.shape, TOP_LEVEL_NAMES),
    bundles: z.array(z.string().min(1)),
    plugins: z.array(rowChange),
    permissions: grants.strict(),
    models: z.record(settings.shape.model, modelEntry),
    // These are short for changes to rows.
    providers: vendorRows,
    subagents: agentRows,
    mcpServers,
    languageServers,
    hooks: layerHooksSchema,
  })
  .partial();

/** What every layer may say, from a bundle to a patch. */
export type Config = z.output<typeof strictConfig>;

/** Checks what a layer says. */
export const configSchema: z.ZodType<Config> = lenient(strictConfig);

/** The keys of a config that give defaults to sessions, and do not change rows. */
export const DEFAULTS = [...withoutSelection(TOP_LEVEL_NAMES), 'permissions', 'models'] as const;
export type Defaults = Pick<Config, (typeof DEFAULTS)[number]>;

/** The settings whose default a session takes from the config when it opens, and then keeps. */
export const TAKEN_ON_OPENING = withoutSelection(namesAt('top-level'));

/** The path of the user's own config. */
export const configPath = (home: string): string => join(home, 'config.yaml');

/** Gives what the config says of one model: its entry in `models`, over what the config says of all models. */
export function defaultsFor(defaults: Defaults, model: string): z.output<typeof modelEntry> {
  return { ...pick(defaults, ALL_MODELS_NAMES), ...defaults.models?.[model] };
}

/** Gives the sandbox that `$VERBATIM_SANDBOX` names, or else the config's. */
export function defaultSandbox(env: Environment, defaults: Defaults): Settings['sandbox'] | undefined {
  if (!env.VERBATIM_SANDBOX) return defaults.sandbox;
  const { data, error } = lenient(settings.shape.sandbox).safeParse(env.VERBATIM_SANDBOX);
  if (error) throw new VerbatimError('usage', `VERBATIM_SANDBOX is wrong: ${describeIssues(error.issues)}.`);
  return data;
}
