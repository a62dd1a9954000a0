import { messageOf, systemCode } from '../../../events/errors.js';
import { asObject } from '../../../events/fields.js';
import type { LiveSession } from '../../../session/live-session.js';
import type { SessionOptions } from '../../../session/options.js';
import type { OpenSessions } from '../../open-sessions/open-sessions.js';
import { styled } from '../../views/layout.js';
import { NO_OR_YES } from '../input/forms.js';
import type { Display } from '../screen/display.js';
import { pickModel, setUpProvider } from './model-setup.js';
import { askAboutServers } from './server-approval.js';

/** Opens sessions, and helps the user when a model, a key or the sandbox is missing. */
export class SessionStarter {
  readonly #sessions: OpenSessions;
  readonly #display: Display;
  /** What the user has accepted in order to get a session at all. It holds for later sessions too. */
  readonly #overrides: SessionOptions = {};

  constructor(sessions: OpenSessions, display: Display) {
    this.#sessions = sessions;
    this.#display = display;
  }

  /** Tries until a session opens. It returns `undefined` if the user gives up. */
  async start(options: SessionOptions = {}): Promise<LiveSession | undefined> {
    await askAboutServers(this.#sessions.defaults.mcpServers(options), this.#display);
    for (;;) {
      try {
        return await this.#sessions.start({ ...options, ...this.#overrides });
      } catch (error) {
        const canRetry = await this.#recover(error, options);
        if (!canRetry) return undefined;
      }
    }
  }

  /** Asks the user for what is missing, and says whether to try again. It rethrows an error that no answer mends. */
  async #recover(error: unknown, options: SessionOptions): Promise<boolean> {
    // The terminal UI is bundled with its own copy of `VerbatimError`, so `instanceof` would not know the error.
    const code = systemCode(error);
    if (code === 'sandbox_unavailable' && !this.#overrides.sandbox) return this.#offerNoSandbox(messageOf(error));

    const { preferences } = this.#sessions;
    const { model, models, providers } = await preferences.choices();
    const provider = providers.find(({ name }) => isMissingKeyFor(error, name));
    if (provider?.key === 'none') return setUpProvider(preferences, this.#display, provider);

    const isModelUndecided = code === 'missing_key' || (code === 'usage' && models.length > 1);
    const hasModel = model || options.resume || options.continue;
    if (hasModel || !isModelUndecided) throw error;
    return this.#chooseFirstModel();
  }

  async #offerNoSandbox(problem: string): Promise<boolean> {
    this.#display.print([styled('yellow', `! ${problem}`)]);
    this.#overrides.sandbox = 'off';
    const answer = await this.#display.ask({ title: 'Run unconfined?', options: NO_OR_YES });
    return answer === 'yes';
  }

  async #chooseFirstModel(): Promise<boolean> {
    const { preferences } = this.#sessions;
    this.#display.print([styled('bold', 'Welcome to Verbatim. Choose a model to begin; Esc leaves.')]);
    const model = await pickModel(preferences, this.#display);
    if (!model) return false;

    await preferences.setModel(model);
    this.#display.printNote(`${model} is now the default, in config.yaml.`);
    return true;
  }
}

function isMissingKeyFor(error: unknown, provider: string): boolean {
  return systemCode(error) === 'missing_key' && error instanceof Error && asObject(error.cause).provider === provider;
}
