import { messageOf } from '../../../events/errors.js';
import type { Settings } from '../../../events/settings.js';
import type { Preferences, ProviderInfo } from '../../preferences/preferences.js';
import { modelHint } from '../../views/reports/models.js';
import type { Display } from '../screen/display.js';

/** Leads the user from a provider to a model that can be used. It returns `undefined` if the user cancels. */
export async function pickModel(
  preferences: Preferences,
  display: Display,
  session?: Settings,
): Promise<string | undefined> {
  for (;;) {
    const provider = await pickProvider(preferences, display);
    if (!provider) return undefined;

    try {
      const isSetUp = await setUpProvider(preferences, display, provider);
      const model = isSetUp && (await pickProviderModel(preferences, display, provider, session));
      if (model) return model;
    } catch (error) {
      display.printError(messageOf(error));
    }
  }
}

/** Asks for what a provider still needs, and stores it. It says whether the provider can now be used. */
export async function setUpProvider(
  preferences: Preferences,
  display: Display,
  provider: ProviderInfo,
): Promise<boolean> {
  if (provider.missingSetup) {
    display.printError(provider.missingSetup);
    return false;
  }
  const findsOwnCredentials = provider.isCloud || provider.key === 'command';
  return findsOwnCredentials || askForAddressAndKey(preferences, display, provider);
}

async function askForAddressAndKey(
  preferences: Preferences,
  display: Display,
  provider: ProviderInfo,
): Promise<boolean> {
  const baseUrl = await askForAddress(display, provider);
  if (baseUrl === undefined || !(baseUrl || provider.baseUrl)) return false;

  const key = await askForKey(display, provider);
  const needsNewKey = provider.keyRequired && provider.key === 'none';
  if (key === undefined || (needsNewKey && !key)) return false;

  await preferences.setProvider(provider.name, { baseUrl: baseUrl || undefined, key: key || undefined });
  return true;
}

async function pickProvider(preferences: Preferences, display: Display): Promise<ProviderInfo | undefined> {
  const { providers } = await preferences.choices();
  const withKey = providers.filter(({ key }) => key !== 'none');
  const withoutKey = providers.filter(({ key }) => key === 'none');
  const options = [...withKey, ...withoutKey].map((provider) => ({
    value: provider.name,
    hint: providerHint(provider),
  }));

  const name = await display.ask({ title: 'Which provider?', options });
  return providers.find((provider) => provider.name === name);
}

function providerHint({ keyRequired, key, isLocal, isCloud, baseUrl }: ProviderInfo): string {
  if (isCloud) return 'in your cloud account';
  if (keyRequired) return key === 'none' ? 'needs a key' : 'has a key';
  if (isLocal) return `on this machine, at ${baseUrl}`;
  return baseUrl ?? 'any Chat Completions server';
}

async function pickProviderModel(
  preferences: Preferences,
  display: Display,
  { name, isLocal }: ProviderInfo,
  session: Settings | undefined,
): Promise<string | undefined> {
  const prefix = `${name}/`;
  const { models } = await preferences.choices();
  const usualIds = models.filter((model) => model.startsWith(prefix)).map((model) => model.slice(prefix.length));

  // A local server that gives no list is not running. Any other server may simply have none.
  const asked = preferences.offeredModels(name, session);
  const offered = isLocal ? await asked : await asked.catch(() => []);
  const hints = new Map(offered.map((model) => [model.id, modelHint(model)]));
  const options = [...new Set([...usualIds, ...hints.keys()])].map((value) => ({ value, hint: hints.get(value) }));

  const id = await display.ask({
    title: `Which model of ${name}? Pick one, or type its id.`,
    options,
    takesText: true,
  });
  return id ? prefix + id : undefined;
}

/** An empty answer keeps the address. Hosted and local providers have a known address, and are not asked about. */
async function askForAddress(display: Display, provider: ProviderInfo): Promise<string | undefined> {
  if (provider.keyRequired || provider.isLocal) return '';

  const hint = provider.baseUrl ? `. Enter keeps ${provider.baseUrl}` : ', such as http://127.0.0.1:8080/v1';
  return display.ask({ title: `The server’s address${hint}` });
}

/** An empty answer keeps the key. There is no question if the key is in the environment, or a local server has none. */
async function askForKey(display: Display, provider: ProviderInfo): Promise<string | undefined> {
  const isInEnvironment = provider.key === 'environment' || provider.key === 'token';
  if (isInEnvironment || (provider.key === 'none' && provider.isLocal)) return '';

  display.printNote(`A key is stored in keys.json, for you alone. You can also set ${provider.keyVariable}.`);
  return display.ask({ title: `Your key for ${provider.name}${keyHint(provider)}`, isSecret: true });
}

function keyHint({ key, keyRequired }: ProviderInfo): string {
  if (key === 'stored') return '. Enter keeps the stored one';
  return keyRequired ? '' : ', if it needs one';
}
