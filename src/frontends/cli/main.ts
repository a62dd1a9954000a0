// The entry point of the command.
import { bridgeCommand } from './commands/running/bridge.js';
import { COMMANDS } from './commands.js';
import { runWithPluginCommands } from './plugin-commands.js';

void runWithPluginCommands([...COMMANDS, bridgeCommand]);
