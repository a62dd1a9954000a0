import { type Line, type Style, styled } from '../layout.js';
import { oneLine } from '../text.js';

/** Whether a server starts with a session, and if not, why. */
type State = 'enabled' | 'disabled' | 'unapproved' | 'declined' | 'invalid';

/** What the views show of an MCP server. */
interface ShownServer {
  name: string;
  state: State;
  target: string;
  sets: string[];
  origin: string;
  isLoggedIn: boolean;
  problem: string | null;
}

const STATES: Record<State, { words: string; style: Style }> = {
  enabled: { words: 'enabled', style: 'green' },
  disabled: { words: 'disabled', style: 'dim' },
  unapproved: { words: 'waits for your yes', style: 'yellow' },
  declined: { words: 'declined', style: 'dim' },
  invalid: { words: 'left out', style: 'red' },
};

/** Says in a few words whether a server starts. */
export function serverStatus({ state, isLoggedIn }: ShownServer): string {
  return isLoggedIn ? `${STATES[state].words}, logged in` : STATES[state].words;
}

/** Says what a server runs or where it is, and what it is given. */
export function serverTarget({ target, sets }: ShownServer): string {
  return sets.length > 0 ? `${target} (with ${sets.join(', ')})` : target;
}

/** Shows each server on a few lines. A command line is never cut short, because the user may say yes to it. */
export function serverLines(servers: ShownServer[]): Line[] {
  return servers.flatMap((server): Line[] => {
    const { name, state, origin, problem } = server;
    const details = [serverTarget(server), problem ?? ''].filter(Boolean);
    return [
      [styled('bold', oneLine(name)), '  ', styled(STATES[state].style, serverStatus(server))],
      ...details.map((text) => `  ${oneLine(text)}`),
      styled('dim', `  ${oneLine(origin)}`),
    ];
  });
}
