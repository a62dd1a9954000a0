import type { AuthMethod, ClientCapabilities } from '@agentclientprotocol/sdk';
import { VerbatimError } from '../../events/errors.js';
import { providerName } from '../../events/model-name.js';
import type { Preferences } from '../preferences/preferences.js';

const HOW_TO_GIVE_A_KEY =
  'Run "verbatim acp --login" in a terminal to store a key, or set a variable such as ANTHROPIC_API_KEY for the agent.';

const EXISTING_KEY: AuthMethod = { id: 'api-key', name: 'Use an API key', description: HOW_TO_GIVE_A_KEY };

/** The client runs the agent's own command with these arguments added. */
const IN_TERMINAL: AuthMethod = {
  type: 'terminal',
  id: 'login',
  name: 'Choose a model and enter its key',
  args: ['--login'],
};

/** Lists the ways in which the user can give Verbatim a key. Only a client that has a terminal may be offered one. */
export function authMethodsFor(client: ClientCapabilities | undefined): AuthMethod[] {
  return client?.auth?.terminal ? [IN_TERMINAL, EXISTING_KEY] : [EXISTING_KEY];
}

/** Answers `authenticate`, by looking again for a key that a new session could use. */
export async function authenticate(preferences: Preferences, methodId: string): Promise<object> {
  if (methodId !== EXISTING_KEY.id)
    throw new VerbatimError('usage', `There is no method "${methodId}" to authenticate.`);

  const { model, models, providers } = await preferences.choices();
  const chosen = model ?? models[0];
  const provider = providers.find(({ name }) => name === providerName(chosen ?? ''));
  const lacksKey = !chosen || (provider?.keyRequired && provider.key === 'none');
  if (lacksKey) throw new VerbatimError('missing_key', `No key is set. ${HOW_TO_GIVE_A_KEY}`);
  return {};
}
