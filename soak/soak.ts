import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { BIN, cold } from '../tests/support/rig.js';
import { audit } from './audit/audit.js';
import { drive } from './drive.js';
import { planKills, planSessions } from './plans.js';

/** Runs generated sessions under kills, with `folder` as their home, and then checks the store. */
export async function soak({ sessions, kills, seed }, folder, onProgress) {
  const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
  const place = {
    cwd: folder,
    env: { HOME: folder, TMPDIR: folder, VERBATIM_HOME: folder, VERBATIM_SANDBOX: 'off', PATH },
  };
  for (const name of ['journal', 'effects']) writeFileSync(join(folder, name), '');
  mkdirSync(join(folder, 'diaries'));
  const plans = planSessions(sessions, seed);
  const { served, killed } = await drive(plans, planKills(kills, sessions, seed), place, onProgress);

  const [{ problems, totals }, unverified] = await Promise.all([
    cold(join(folder, 'sessions.db'), (archive, store) => audit(archive, store, served, folder)),
    promisify(execFile)(process.execPath, [BIN, 'verify', '--all'], { ...place, maxBuffer: Infinity }).then(
      () => [],
      ({ stdout, stderr }) => [`verify --all failed: ${(stderr || stdout).trim().split('\n').at(-1)}`],
    ),
  ]);
  return { problems: [...unverified, ...problems], killed, served, ...totals };
}
