import { readVersion } from '../../../../platform/version.js';
import { loadRuntime } from '../../../../runtime/load-runtime.js';
import { serveAcp } from '../../../acp/server.js';
import type { CommandDefinition } from '../../command.js';
import { INTERRUPTED, onInterrupt } from '../../interrupt.js';
import { addTurnFlags, type TurnFlags, withResets } from '../../setting-flags.js';
import { openTerminalUi } from './chat.js';

export const acpCommand: CommandDefinition = {
  name: 'acp',
  description: 'serve the Agent Client Protocol on stdin and stdout, to an editor or another Verbatim',
  declare: (command) => addTurnFlags(command).option('--login', 'choose a model and store its key, and serve nothing'),
  action: acp,
};

async function acp({ login, ...flags }: TurnFlags & { login?: boolean }): Promise<number> {
  if (login) return openTerminalUi(flags, { onlySetUp: true });

  const { durability, ...options } = withResets(flags);
  const signal = onInterrupt();
  const connection = { input: process.stdin, output: process.stdout, version: readVersion(), signal };
  try {
    const { startRuntime } = await loadRuntime();
    const internals = await startRuntime({ durability, otherSetupsByDefault: true });
    await serveAcp(internals, options, connection).finally(() => internals.runtime.dispose());
  } finally {
    process.stdin.destroy();
  }
  return signal.aborted ? INTERRUPTED : 0;
}
