import { type ChildProcess, spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { machine as localMachine, tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf, VerbatimError } from '../../../events/errors.js';
import { shellQuote } from '../../../platform/quote.js';
import type { World, WorldPlace } from '../../../seams/world.js';
import { type Backend, type Channel, READ_AND_RUN_SCRIPT, type SystemInfo } from './backend.js';
import { ControlProcess, READY } from './control-process.js';
import { DEFINE_END } from './scripts.js';

/** Nobody is there to type a password, and the other machine gets no agent, display or port of this one. */
const OPTIONS = ['-Tax', '-oBatchMode=yes', '-oClearAllForwardings=yes', '-oRemoteCommand=none', '-oControlPersist=no'];
const KEEP_ALIVE = ['-oServerAliveInterval=15', '-oServerAliveCountMax=4'];
const CONNECT_SECONDS = 60;
const CHMOD_TIMEOUT_MS = 60_000;

/** What the control process runs on the other machine, for as long as the connection lasts. */
const controlScript = (cwd: string, tag: string) => `cd -- ${shellQuote(cwd)} && folder=$(mktemp -d) || exit
${DEFINE_END}

# However the connection ends, leave no process and no file behind.
trap '__end ${tag} 2>/dev/null; rm -rf -- "$folder"' EXIT

# Describe this machine, and then wait for the input to close.
printf '\\n%s\\t%s\\t%s\\t%s\\t%s\\n' ${READY}"$(uname -s)" "$HOME" "$(uname -m)" "$folder" "$(command -v rg)"
read -r _`;

interface MachineInfo extends SystemInfo {
  architecture?: string;
  temporaryFolder?: string;
  installedRipgrep?: string;
}

interface Connection {
  control: ControlProcess;
  /** The socket through which other ssh processes share the connection. */
  socket: string;
  copiedRipgrep?: Promise<string>;
}

/** Another machine, through the system's ssh. Every channel goes over one connection, which is made again if it drops. */
export class SshBackend implements Backend {
  readonly tag: string;
  readonly lostChannelMessage = 'The connection to the command was lost';
  readonly #place: WorldPlace;
  readonly #clients = new Set<ChildProcess>();
  #connection: Connection | undefined;

  constructor(place: WorldPlace, id: string) {
    this.#place = place;
    this.tag = `${id}.`;
  }

  async ready(): Promise<MachineInfo> {
    const { control } = this.#connect();
    try {
      const line = await control.ready;
      const [system = '', home = '', architecture, temporaryFolder, installedRipgrep] = line.split('\t');
      return { platform: system.toLowerCase(), home, architecture, temporaryFolder, installedRipgrep };
    } catch (error) {
      const { rights, cwd } = this.#place;
      const problem = `Cannot work in ${cwd} on ${rights.ssh}: ${messageOf(error)}.`;
      throw new VerbatimError('world_unavailable', `${problem} "ssh ${rights.ssh} bash" must work without a prompt.`);
    }
  }

  async open(): Promise<Channel> {
    await this.ready();
    const args = this.#sshArguments(this.#connect().socket, { isMaster: false });
    const client = spawn('ssh', args, { cwd: '/', env: this.#place.env, detached: true });
    client.on('error', () => {});
    client.on('close', () => this.#clients.delete(client));
    this.#clients.add(client);
    return client;
  }

  /** A machine that has no ripgrep gets a copy of Verbatim's in its temporary folder, if that copy can run there. */
  async ripgrep(world: Pick<World, 'exec' | 'write'>): Promise<string> {
    const { platform, architecture, temporaryFolder, installedRipgrep } = await this.ready();
    if (installedRipgrep) return installedRipgrep;
    if (platform !== process.platform || architecture !== localMachine()) {
      throw new Error(`ripgrep is not installed on ${this.#place.rights.ssh}. Search with bash instead.`);
    }

    const connection = this.#connect();
    connection.copiedRipgrep ??= copyRipgrep(world, `${temporaryFolder}/rg`);
    return connection.copiedRipgrep;
  }

  async close(): Promise<void> {
    for (const client of this.#clients) client.kill();
    await this.#connection?.control.close();
  }

  /** Returns the living connection, or starts a new one. */
  #connect(): Connection {
    if (this.#connection?.control.isAlive) return this.#connection;

    const folder = mkdtempSync(join(tmpdir(), 'verbatim-'));
    const socket = join(folder, 'ssh');
    const args = this.#sshArguments(socket, { isMaster: true });
    const control = new ControlProcess('ssh', args, this.#place.env, CONNECT_SECONDS);
    control.send(`${controlScript(this.#place.cwd, this.tag)}\0`);
    control.exited.then(() => rmSync(folder, { recursive: true, force: true }));

    this.#connection = { control, socket };
    return this.#connection;
  }

  #sshArguments(socket: string, { isMaster }: { isMaster: boolean }): string[] {
    const { ssh: destination = '', sshConfig } = this.#place.rights;
    const sharing = ['-S', socket, `-oControlMaster=${isMaster ? 'yes' : 'no'}`];
    const config = sshConfig ? ['-F', sshConfig] : [];
    const command = `bash --norc -c ${shellQuote(READ_AND_RUN_SCRIPT)}`;
    return [...OPTIONS, ...KEEP_ALIVE, ...sharing, ...config, '--', destination, command];
  }
}

async function copyRipgrep(world: Pick<World, 'exec' | 'write'>, path: string): Promise<string> {
  const { rgPath } = await import('@vscode/ripgrep');
  await world.write(path, await readFile(rgPath));
  await world.exec({
    command: `chmod +x ${shellQuote(path)}`,
    timeoutMs: CHMOD_TIMEOUT_MS,
    signal: new AbortController().signal,
    onOutput() {},
  });
  return path;
}
