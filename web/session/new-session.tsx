import { Link } from 'wouter';
import type { SessionInfo } from '../../src/core/log/catalog.js';
import { FirstMessageBox } from '../chat/first-message.js';
import { ErrorMessage, Loaded } from '../components/feedback.js';
import { useTitle } from '../components/use-title.js';
import { useResource } from '../data/use-resource.js';
import { WaitingServers } from '../settings/mcp-servers.js';
import { SessionPickers, WorkspacePicker } from '../settings/pickers.js';
import { useNewSettings } from './use-new-settings.js';

const MAX_RECENT_FOLDERS = 10;

/** The start page, where the first message opens a session. */
export function NewSession() {
  const { picked, pick, forgetPicks, choices: choicesResource } = useNewSettings();
  const sessions = useResource<SessionInfo[]>('/sessions');
  const recentFolders = [...new Set(sessions.value?.flatMap(({ cwd, parent }) => (cwd && !parent ? cwd : [])))].slice(
    0,
    MAX_RECENT_FOLDERS,
  );
  useTitle('New session');

  return (
    <Loaded from={choicesResource}>
      {(choices) => (
        <div className="welcome">
          <h1>What should the agent do?</h1>
          <p className="quiet">
            Every request is logged first, so you can always see what the model saw and what it cost.
          </p>
          {choices.models.length === 0 && !picked.model && (
            <p className="note">
              No model is set up yet. <Link href="/settings">Add a key or a local server</Link>.
            </p>
          )}
          <WaitingServers cwd={picked.cwd} />
          <div className="pickers">
            <WorkspacePicker
              recent={recentFolders}
              value={picked.cwd ?? choices.cwd}
              onChange={(cwd) => pick({ cwd })}
            />
          </div>
          <ErrorMessage text={choicesResource.error} />
          <FirstMessageBox settings={picked} onStarted={forgetPicks}>
            <SessionPickers choices={choices} picked={{ plan: choices.plan, ...picked }} onChange={pick} />
          </FirstMessageBox>
        </div>
      )}
    </Loaded>
  );
}
