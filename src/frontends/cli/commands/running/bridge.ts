import { createInterface } from 'node:readline';
import type { RuntimeOptions } from '../../../../runtime/options.js';
import { Methods } from '../../../bridge/methods.js';
import { type Call, Peer } from '../../../bridge/peer.js';
import { reviveOptions } from '../../../bridge/remote-options.js';
import { choiceOption, JSON_FLAG } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { onInterrupt } from '../../interrupt.js';
import { print } from '../../output/terminal.js';
import { withResets } from '../../setting-flags.js';
import { withRuntime } from '../../with-runtime.js';

export const bridgeCommand: CommandDefinition = {
  // No plugin's command can have this name.
  name: '_bridge',
  description: 'serve the library to the Python SDK, on stdin and stdout',
  isHidden: true,
  declare: (command) =>
    command
      .addOption(choiceOption('--durability <level>', 'what a commit survives', ['process', 'power']))
      .option(...JSON_FLAG),
  action: bridge,
};

/** A signal or the end of stdin cancels what is running, so no turn outlives the program that started it. */
async function bridge({ durability }: Pick<RuntimeOptions, 'durability'>): Promise<number> {
  const interrupted = onInterrupt();
  const stopping = new AbortController();
  const peer = new Peer(send, stopping.signal);

  await withRuntime({ durability }, async (runtime) => {
    const methods = new Methods(runtime, stopping.signal);
    const perform = async ({ method, args, options }: Call) =>
      methods.call(method, args, options && withResets(reviveOptions(peer, options)));

    try {
      for await (const line of createInterface({ input: process.stdin, signal: interrupted })) {
        peer.receive(line, perform);
      }
    } finally {
      stopping.abort();
      process.stdin.destroy();
      await peer.finishCalls();
    }
  });
  return 0;
}

/** A message starts a line of its own, because a plugin may have printed half a line. */
function send(message: object): void {
  print(`\n${JSON.stringify(message)}`);
}
