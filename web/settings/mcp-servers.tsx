import type { McpServerInfo } from '../../src/config/servers/describe-server.js';
import { serverStatus, serverTarget } from '../../src/frontends/views/reports/mcp-servers.js';
import { ErrorMessage } from '../components/feedback.js';
import { post, query } from '../data/api.js';
import { useAction } from '../data/use-action.js';
import { useResource } from '../data/use-resource.js';

interface ServerProps {
  server: McpServerInfo;
  cwd?: string;
  onAnswered(): void;
}

const useServers = (cwd?: string) => useResource<{ servers: McpServerInfo[] }>(`/mcp${query({ cwd })}`);

/** The part of the settings that lists the MCP servers of the default workspace. */
export function McpServers() {
  const { value, reload } = useServers();
  return (
    <section>
      <h2>MCP servers</h2>
      <p className="quiet">
        Add one with <code>verbatim mcp add</code>, and log in to one with <code>verbatim mcp login</code>.
      </p>
      <ul className="servers">
        {value?.servers.map((server) => (
          <Server key={server.name} server={server} onAnswered={reload} />
        ))}
      </ul>
    </section>
  );
}

/** Asks about the servers of other programs that wait for an answer, if there are any. */
export function WaitingServers({ cwd }: { cwd?: string }) {
  const { value, reload } = useServers(cwd);
  const waiting = value?.servers.filter(({ state }) => state === 'unapproved') ?? [];
  if (waiting.length === 0) return null;

  return (
    <section className="note">
      You have set up these MCP servers for another program. They would run outside the sandbox.
      <ul className="servers">
        {waiting.map((server) => (
          <Server key={server.name} server={server} cwd={cwd} onAnswered={reload} />
        ))}
      </ul>
    </section>
  );
}

function Server(props: ServerProps) {
  const { server } = props;
  return (
    <li>
      <div>
        <b>{server.name}</b>{' '}
        <span className={`badge ${server.state === 'enabled' ? 'good' : ''}`}>{serverStatus(server)}</span>
        <code>{serverTarget(server)}</code>
        <small>{server.problem ?? server.origin}</small>
      </div>
      {server.needsApproval && server.state !== 'disabled' && <Answers {...props} />}
    </li>
  );
}

function Answers({ server: { name, state }, cwd, onAnswered }: ServerProps) {
  const action = useAction();
  const send = (answer: 'approve' | 'decline') =>
    action.run(async () => {
      await post(`/mcp/${answer}`, { cwd, names: [name] });
      onAnswered();
    });

  return (
    <>
      <ErrorMessage text={action.error} />
      {(state === 'unapproved' || state === 'declined') && (
        <button type="button" aria-label={`Use ${name}`} onClick={() => send('approve')}>
          Use
        </button>
      )}
      {state !== 'declined' && (
        <button type="button" aria-label={`Do without ${name}`} onClick={() => send('decline')}>
          Do without
        </button>
      )}
    </>
  );
}
