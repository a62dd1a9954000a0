import type { Command } from 'commander';

/** One command of `verbatim`. Each has a file in `commands/`, and a line in the list in `commands.ts`. */
export interface CommandDefinition {
  name: string;
  /** One line for the help. */
  description: string;
  /** The command is newer than the first release, so a plugin's command of this name takes its place. */
  givesWay?: boolean;
  /** The command is for Verbatim's own use. The help leaves it out, and nothing about it is promised. */
  isHidden?: boolean;
  /** Adds the command's arguments and flags. */
  declare?(command: Command): void;
  /** Takes each argument and then the flags, does the work, and gives the exit code. */
  action(...given: never[]): Promise<number>;
}
