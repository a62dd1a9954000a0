import type { Environment } from '../../../../platform/files/home.js';
import { builtFile } from '../../../../platform/package-files.js';
import type { Answer, Credentials } from './program.js';

/** The program may wait for the user, as a `credential_process` that opens a browser does. */
const TIMEOUT_SECONDS = 60;

/** The clouds that have a program, by the names of their folders. */
export type ProgramName = 'aws' | 'google' | 'azure';

/** Runs the program that fetches a cloud's credentials. Aborting the signal ends the program. */
export function runProgram(name: ProgramName, env: Environment, signal: AbortSignal): Promise<Credentials> {
  const { fork } = process.getBuiltinModule('node:child_process');
  const child = fork(builtFile(`clouds/${name}/fetch-credentials.cjs`), {
    // The program trusts the certificates that this process trusts for its requests to the model.
    env: { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS, ...env },
    execArgv: [],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    signal,
  });

  let timer: NodeJS.Timeout;
  const answered = new Promise<Credentials>((resolve, reject) => {
    timer = setTimeout(() => reject(new Error(`no answer came in ${TIMEOUT_SECONDS} s`)), TIMEOUT_SECONDS * 1000);
    child.once('message', (answer: Answer) => {
      if ('fault' in answer) reject(new Error(answer.fault));
      else resolve(answer.credentials);
    });
    child.on('error', reject);
    child.once('close', (code, killedBy) => reject(new Error(`the look-up ended with ${killedBy ?? `code ${code}`}`)));
  });
  return answered.finally(() => {
    clearTimeout(timer);
    child.kill('SIGKILL');
  });
}
