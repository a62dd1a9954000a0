import { useState } from 'react';
import { Link } from 'wouter';
import type { SessionInfo } from '../../src/core/log/catalog.js';
import type { Choices } from '../../src/frontends/preferences/preferences.js';
import { FirstMessageBox } from '../chat/first-message.js';
import { Loaded } from '../components/feedback.js';
import { useTitle } from '../components/use-title.js';
import { useResource } from '../data/use-resource.js';
import { WaitingServers } from '../settings/mcp-servers.js';
import { type PickedSettings, SessionPickers, WorkspacePicker } from '../settings/pickers.js';

const MAX_RECENT_FOLDERS = 10;
const STORAGE_KEY = 'picks';

type NewSettings = PickedSettings & { cwd?: string };

/** The start page, where the first message opens a session. */
export function NewSession() {
  const { picked, pick } = useSavedSettings();
  const choicesResource = useResource<Choices>('/choices');
  const sessions = useResource<SessionInfo[]>('/sessions');
  const recentFolders = [...new Set(sessions.value?.map(({ cwd }) => cwd))].slice(0, MAX_RECENT_FOLDERS);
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
          <FirstMessageBox settings={picked}>
            <SessionPickers choices={choices} picked={{ plan: choices.plan, ...picked }} onChange={pick} />
          </FirstMessageBox>
        </div>
      )}
    </Loaded>
  );
}

/** The picked settings outlive a reload, because the unsent prompt does and may rely on them. */
function useSavedSettings() {
  const [picked, setPicked] = useState<NewSettings>(() => JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? '{}'));

  function pick(change: NewSettings): void {
    const next = { ...picked, ...change };
    setPicked(next);
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(next));
  }

  return { picked, pick };
}
