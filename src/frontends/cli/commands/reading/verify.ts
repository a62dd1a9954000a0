import type { Verification } from '../../../../archive/verify.js';
import { VerbatimError } from '../../../../events/errors.js';
import { counted } from '../../../../events/texts.js';
import { oneLine } from '../../../views/text.js';
import { JSON_FLAG, type JsonFlag, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { print, printJson } from '../../output/terminal.js';
import { withArchive } from '../../with-archive.js';

const MAX_FAULTS_SHOWN = 20;

export const verifyCommand: CommandDefinition = {
  name: 'verify',
  description: 'check the hash chain, and that every request rebuilds to the bytes that were sent',
  declare: (command) =>
    command
      .argument('[session]', SESSION)
      .option(...JSON_FLAG)
      .option('--all', 'check every session'),
  action: verify,
};

async function verify(
  session: string | undefined,
  { json, all = false }: JsonFlag & { all?: boolean },
): Promise<number> {
  const namesSession = session !== undefined;
  if (namesSession === all) throw new VerbatimError('usage', 'Give either a session, such as "last", or --all.');

  return withArchive(async (archive) => {
    const verification = await archive.verify(session);
    if (json) printJson(verification);
    else print(describeVerification(verification));
    return verification.ok ? 0 : 1;
  });
}

/** Words what `verify` has found: the faults, the external agents, and last the verdict. */
export function describeVerification(verification: Verification): string {
  const externalLines = verification.external.map(
    ({ session, provider }) =>
      `Session ${session} is an external agent, ${oneLine(provider)}. What crossed the boundary is checked; its own requests are not ours to rebuild.`,
  );
  const importLines = (verification.withoutFiles ?? []).map(
    (session) => `Session ${session} was imported without the content of its files, so that is not checked.`,
  );
  return [...faultLines(verification), ...externalLines, ...importLines, verdictLine(verification)].join('\n');
}

function faultLines({ requests, problems }: Verification): string[] {
  const mismatches = requests
    .filter(({ ok }) => ok === false)
    .map(({ session, n }) => `Request ${n} of session ${session} does not rebuild to the bytes that were sent.`);
  const faults = [...new Set(problems.map(({ message }) => message)), ...mismatches];

  if (faults.length <= MAX_FAULTS_SHOWN) return faults;
  return [...faults.slice(0, MAX_FAULTS_SHOWN), `… and ${faults.length - MAX_FAULTS_SHOWN} more, which --json lists.`];
}

function verdictLine({ ok, requests }: Verification): string {
  const rebuilt = requests.filter((check) => check.ok && check.kind === 'rebuilt').length;
  const stored = requests.filter((check) => check.ok && check.kind === 'stored').length;
  const unavailable = requests.filter((check) => check.ok === null).length;

  const tallies = [`${rebuilt} of ${counted(requests.length, 'request')} rebuilt byte for byte`];
  if (stored > 0) tallies.push(`${stored} stored and intact`);
  if (unavailable > 0) tallies.push(`${unavailable} unavailable`);
  return `${ok ? 'OK' : 'FAILED'}: ${tallies.join(', ')}.`;
}
