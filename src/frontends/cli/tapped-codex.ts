// Codex reads its server's address from no variable, so the tap reads its config, and overrides that with a flag.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { asObject, asString } from '../../events/fields.js';
import { codexHome } from '../../other-setups/locations.js';
import { readSavedToml } from '../../other-setups/toml.js';
import type { Environment } from '../../platform/files/home.js';

/** Where Codex sends the requests of a user who is logged in with ChatGPT. */
export const CHATGPT_BACKEND = 'https://chatgpt.com/backend-api/codex';
const OPENAI_API = 'https://api.openai.com/v1';

const LOGGED_IN_WITH_CHATGPT = /^Logged in using (ChatGPT|(personal )?access token)/m;
const STATUS_TIMEOUT_MS = 10_000;

/** The commands that prefer `CODEX_API_KEY` to a login. */
const HEADLESS_COMMANDS = ['exec', 'e', 'review'];

const OPENAI_ADDRESS_KEY = 'openai_base_url';

/** The flags of Codex that bear on its config. */
const CONFIG_FLAGS = {
  config: { type: 'string', short: 'c', multiple: true },
  profile: { type: 'string', short: 'p' },
  'ignore-user-config': { type: 'boolean' },
} as const;

/** The server that a command of Codex would use without the tap, if that is known. */
export async function findCodexUpstream([program = '', ...args]: string[], env: Environment) {
  const { key, address } = await readAddress(args, env);
  if (address || key !== OPENAI_ADDRESS_KEY) return address;

  const usesVariable = env.CODEX_API_KEY && args.some((word) => HEADLESS_COMMANDS.includes(word));
  return !usesVariable && isLoggedInWithChatGpt(program, env) ? CHATGPT_BACKEND : OPENAI_API;
}

/** Adds the flag that gives Codex's provider another address. It follows the user's last `-c`, so that it wins. */
export async function pointCodexAt(url: string, args: string[], env: Environment): Promise<string[]> {
  const { key } = await readAddress(args, env);
  const last = parseFlags(args).tokens.findLast((token) => token.kind === 'option' && token.name === 'config');
  const place = last?.kind === 'option' ? last.index + (last.inlineValue ? 1 : 2) : 0;
  return args.toSpliced(place, 0, '-c', `${key}=${JSON.stringify(url)}`);
}

const parseFlags = (args: string[]) => parseArgs({ args, options: CONFIG_FLAGS, strict: false, tokens: true });

/** The key of the config that holds the chosen provider's address, and its value. */
async function readAddress(args: string[], env: Environment): Promise<{ key: string; address: string | undefined }> {
  const { config: overrides = [], profile, 'ignore-user-config': ignoresFiles } = parseFlags(args).values;
  const names = profile ? ['config.toml', `${profile}.config.toml`] : ['config.toml'];
  const files = ignoresFiles ? [] : await Promise.all(names.map((name) => readSavedToml(join(codexHome(env), name))));

  function lookUp(key: string): string | undefined {
    const inFiles = files.map((file) =>
      asString(key.split('.').reduce((table: unknown, name) => asObject(table)[name], file)),
    );
    const inFlags = overrides.map((override) => overriddenValue(String(override), key));
    return [...inFiles, ...inFlags].findLast(Boolean);
  }

  const provider = lookUp('model_provider') ?? 'openai';
  const key = provider === 'openai' ? OPENAI_ADDRESS_KEY : `model_providers.${provider}.base_url`;
  return { key, address: lookUp(key) };
}

/** The value in `key=value` or `key="value"`, if the override is of that key. */
function overriddenValue(override: string, key: string): string | undefined {
  const { name, value } = /^\s*(?<name>[^=\s]+)\s*=\s*["']?(?<value>.*?)["']?\s*$/.exec(override)?.groups ?? {};
  return name === key ? value : undefined;
}

/** Codex is asked, because its login may be in the system's keyring. So the tap need not read a credential. */
function isLoggedInWithChatGpt(program: string, env: Environment): boolean {
  const { stdout, stderr } = spawnSync(program, ['login', 'status'], { env, timeout: STATUS_TIMEOUT_MS });
  return LOGGED_IN_WITH_CHATGPT.test(`${stdout}\n${stderr}`);
}
