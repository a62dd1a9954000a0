import { useLocation } from 'wouter';
import type { Presence } from '../../src/frontends/views/chat/live.js';
import type { MenuItem } from '../components/menu.js';
import { useIsNarrow } from '../components/use-is-narrow.js';
import { post } from '../data/api.js';
import type { Action } from '../data/use-action.js';
import type { SessionPaths } from '../data/use-live-session.js';
import { PublishedPorts } from './published-ports.js';
import { SessionMenu } from './session-menu.js';

/** In a narrower window the buttons would crowd out the tabs. */
const WIDTH_FOR_BUTTONS = 1240;

interface ActionsProps extends SessionPaths {
  presence: Presence;
  /** The page shows this action's error. */
  action: Action;
}

interface Command extends MenuItem {
  hint: string;
  applies: boolean;
}

/** Shows what can be done with a session in its present state. In a narrow window, all of it is in the menu. */
export function SessionActions(props: ActionsProps) {
  const { apiPath, presence, action } = props;
  const commands = useCommands(props).filter(({ applies }) => applies);
  const isNarrow = useIsNarrow(WIDTH_FOR_BUTTONS);

  return (
    <div className="actions">
      {presence.published && <PublishedPorts apiPath={apiPath} ports={presence.published} action={action} />}
      {!isNarrow &&
        commands.map(({ name, hint, run }) => (
          <button key={name} type="button" title={hint} disabled={action.isPending} onClick={run}>
            {name}
          </button>
        ))}
      <SessionMenu apiPath={apiPath} presence={presence} action={action} firstItems={isNarrow ? commands : []} />
    </div>
  );
}

function useCommands({ apiPath, href, presence, action }: ActionsProps): Command[] {
  const [, navigate] = useLocation();
  const { status, holder, foreign, canStop } = presence;
  const posting = (command: string) => () => action.run(() => post(`${apiPath}/${command}`));

  async function fork(): Promise<void> {
    const { session } = await post<{ session: string }>(`${apiPath}/fork`);
    navigate(`/s/${session}`);
  }

  return [
    {
      name: 'Resume',
      hint: 'Repair the log, and ask an open approval again',
      applies: status === 'interrupted' && holder === 'none' && !foreign,
      run: posting('open'),
    },
    {
      name: 'Release',
      hint: 'End its jobs, and let another process go on with it',
      applies: holder === 'this' && !canStop,
      run: posting('release'),
    },
    {
      name: 'Compact',
      hint: 'Replace the older history by a summary',
      applies: holder !== 'other' && status !== 'running' && !foreign,
      run: posting('compact'),
    },
    { name: 'Undo…', hint: 'Go back to before a prompt', applies: !foreign, run: () => navigate(`${href}/undo`) },
    { name: 'Fork', hint: 'Go on in a copy of this session', applies: true, run: () => action.run(fork) },
  ];
}
