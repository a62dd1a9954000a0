import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { asString } from '../../events/fields.js';
import { codexHome } from '../../other-setups/locations.js';
import { readSavedToml } from '../../other-setups/toml.js';
import type { Environment } from '../../platform/home.js';

/** Where Codex sends the requests of a user who is logged in with ChatGPT. */
export const CHATGPT_BACKEND = 'https://chatgpt.com/backend-api/codex';
const OPENAI_API = 'https://api.openai.com/v1';

const LOGGED_IN_WITH_CHATGPT = /^Logged in using (ChatGPT|(personal )?access token)/m;
const STATUS_TIMEOUT_MS = 10_000;

/** The commands that prefer `CODEX_API_KEY` to a login. */
const HEADLESS_COMMANDS = ['exec', 'e', 'review'];

/** The server that a command of Codex would use without the tap. */
export async function findCodexUpstream([program = '', ...args]: string[], env: Environment): Promise<string> {
  const config = await readSavedToml(join(codexHome(env), 'config.toml'));
  const configured = asString(config?.openai_base_url);
  if (configured) return configured;

  const usesVariable = env.CODEX_API_KEY && args.some((word) => HEADLESS_COMMANDS.includes(word));
  return !usesVariable && isLoggedInWithChatGpt(program, env) ? CHATGPT_BACKEND : OPENAI_API;
}

/** Codex is asked, because its login may be in the system's keyring. So the tap need not read a credential. */
function isLoggedInWithChatGpt(program: string, env: Environment): boolean {
  const { stdout, stderr } = spawnSync(program, ['login', 'status'], { env, timeout: STATUS_TIMEOUT_MS });
  return LOGGED_IN_WITH_CHATGPT.test(`${stdout}\n${stderr}`);
}
