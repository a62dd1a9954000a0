import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../../../../platform/files/home.js';
import { readOptionalTextFile } from '../../../../platform/files/text-file.js';
import type { CloudSettings } from '../cloud.js';
import { firstValue } from '../variables.js';

/** Matches the public hosts of Bedrock, and those of a private endpoint. */
const REGION_IN_HOST = /(?:^|\.)bedrock-runtime(?:-fips)?\.([a-z\d-]+)\./;

const SECTION = /^\s*\[\s*(?:profile\s+)?["']?(.*?)["']?\s*\]/;
const REGION_SETTING = /^\s*region\s*=\s*([^\s#;]+)/i;

/** Finds the user's region: in the config, then in the variables of AWS, and then in the profile. */
export function findRegion(env: Environment, settings: CloudSettings): string | undefined {
  const profile = settings.profile ?? firstValue(env, 'AWS_PROFILE') ?? 'default';
  return settings.region ?? firstValue(env, 'AWS_REGION', 'AWS_DEFAULT_REGION') ?? regionOfProfile(env, profile);
}

/** Returns the region that an address of Bedrock names. A gateway's address names none. */
export function regionInUrl(url: string): string | undefined {
  return REGION_IN_HOST.exec(new URL(url).hostname)?.[1];
}

function regionOfProfile(env: Environment, profile: string): string | undefined {
  let section: string | undefined;
  for (const line of readConfigFile(env).split(/[\r\n]/)) {
    section = SECTION.exec(line)?.[1] ?? section;
    const region = section === profile ? REGION_SETTING.exec(line)?.[1] : undefined;
    if (region) return region;
  }
  return undefined;
}

/** Every session reads this file, so one that cannot be read must not stop a session that has no use for it. */
function readConfigFile(env: Environment): string {
  const home = env.HOME || homedir();
  const file = firstValue(env, 'AWS_CONFIG_FILE') ?? '~/.aws/config';
  try {
    return readOptionalTextFile(file.startsWith('~/') ? join(home, file.slice(2)) : file) ?? '';
  } catch {
    return '';
  }
}
