import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import { messageOf, systemCode, VerbatimError } from '../../../events/errors.js';
import { type Borrowed, SharedPool } from '../../../platform/shared-pool.js';
import type { Channel } from '../remote/backend.js';

/** Opens a channel into whichever sandbox is running now. */
export type OpenChannel = () => Promise<Channel>;

/** A machine without IPv6 gives one of these for ::1. */
const NO_IPV6 = ['EADDRNOTAVAIL', 'EAFNOSUPPORT'];

const CONNECTED = '+';

/**
 * Joins a channel to a port of the sandbox's loopback. Its first byte says whether anything listens there.
 * Each connection has a script of its own, so there is no process that must survive a restart or a `pkill`.
 */
const connectScript = (port: number) => `
command exec 3<>/dev/tcp/127.0.0.1/${port} || command exec 3<>/dev/tcp/::1/${port} || { printf -- -; exit; }
printf ${CONNECTED}
cat <&3 &
exec >/dev/null
cat >&3
kill $!`;

/** When a session's world is replaced, the new one takes over the ports that the old one still holds. */
const listeners = new SharedPool<PortListener>();

/** The ports of one world's sandbox that answer on this machine's loopback. */
export class PublishedPorts {
  readonly #tree: string;
  readonly #openChannel: OpenChannel;
  #held: Borrowed<PortListener>[] = [];

  constructor(tree: string, openChannel: OpenChannel) {
    this.#tree = tree;
    this.#openChannel = openChannel;
  }

  /** Publishes these ports and no others. If one cannot be published, nothing changes. */
  async set(ports: number[]): Promise<void> {
    const wanted = ports.map((port) => listeners.borrow([this.#tree, port], () => new PortListener(port)));
    try {
      await Promise.all(wanted.map(({ value }) => value.listening));
    } catch (error) {
      await releaseAll(wanted);
      throw error;
    }

    for (const { value } of wanted) value.openChannel = this.#openChannel;
    const old = this.#held;
    this.#held = wanted;
    await releaseAll(old);
  }
}

const releaseAll = (held: Borrowed<PortListener>[]) => Promise.all(held.map(({ release }) => release()));

/** One port of this machine's loopback, over IPv4 and IPv6. */
class PortListener {
  readonly listening: Promise<void>;
  openChannel: OpenChannel | undefined;
  readonly #port: number;
  readonly #servers: Server[] = [];
  readonly #clients = new Set<Socket>();

  constructor(port: number) {
    this.#port = port;
    this.listening = this.#listenAt('127.0.0.1').then(() => this.#listenAt('::1'));
  }

  async close(): Promise<void> {
    await this.listening.catch(() => {});
    for (const server of this.#servers) server.close();
    for (const client of this.#clients) client.destroy();
  }

  async #listenAt(host: string): Promise<void> {
    const server = createServer({ noDelay: true }, (client) => this.#accept(client)).unref();
    this.#servers.push(server);
    try {
      await once(server.listen(this.#port, host), 'listening');
      server.on('error', () => {});
    } catch (error) {
      const code = systemCode(error) ?? '';
      if (host === '::1' && NO_IPV6.includes(code)) return;
      const cause = code === 'EADDRINUSE' ? 'it is in use on this machine' : messageOf(error);
      throw new VerbatimError('usage', `Cannot publish port ${this.#port}: ${cause}. Choose another port.`);
    }
  }

  #accept(client: Socket): void {
    this.#clients.add(client);
    client.on('error', () => {}).on('close', () => this.#clients.delete(client));
    if (!this.openChannel) client.destroy();
    this.openChannel?.().then(
      (channel) => joinToPort(client, channel, this.#port),
      () => client.destroy(),
    );
  }
}

function joinToPort(client: Socket, { stdin, stdout, stderr }: Channel, port: number): void {
  function hangUp(): void {
    stdin.end();
    stdout.unpipe().resume();
  }

  stdin.write(`${connectScript(port)}\0`);
  stderr.resume();
  stdout.on('close', () => {
    stdin.destroy();
    client.destroySoon();
  });
  stdout.once('data', (first: Buffer) => {
    if (client.destroyed) return hangUp();
    if (first.toString('latin1', 0, 1) !== CONNECTED) return void client.resetAndDestroy();

    client.write(first.subarray(1));
    client.pipe(stdin);
    stdout.pipe(client);
    client.on('close', hangUp);
  });
  stdout.resume();
}
