const START_OF_COMMAND = /^\/(\S*)$/;
/** A word such as `/etc/hosts` is no attempt at a command. */
const LONE_COMMAND = /^\/([\w.:-]+)\s*$/;

/** Returns what follows the `/`, if a text is nothing but the start of a command. */
export const commandBeingTyped = (text: string): string | undefined => text.match(START_OF_COMMAND)?.[1];

/** A name that was typed in full comes first, then those that begin with the text, and then those that hold it. */
export function matchingCommands<T>(commands: T[], typed: string, nameOf: (command: T) => string): T[] {
  const wanted = typed.toLowerCase();
  function rank(command: T): number {
    const name = nameOf(command).toLowerCase();
    return name === wanted ? -1 : name.indexOf(wanted);
  }
  return commands.filter((command) => nameOf(command).toLowerCase().includes(wanted)).sort((a, b) => rank(a) - rank(b));
}

/** The name in a line such as `/claer`. If no command has it, the line is a slip, which should cost no request. */
export const loneCommandIn = (line: string): string | undefined => line.match(LONE_COMMAND)?.[1];

/** Tells the user of such a slip. */
export const describeSlip = (name: string): string =>
  `There is no command /${name}. Type / to list them, or put a space before it to send it as a message.`;
