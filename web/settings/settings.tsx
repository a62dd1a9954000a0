import { useState } from 'react';
import { Link } from 'wouter';
import type { Choices, ProviderInfo } from '../../src/frontends/preferences/preferences.js';
import { ErrorMessage, Loaded } from '../components/feedback.js';
import { useTitle } from '../components/use-title.js';
import { post } from '../data/api.js';
import { useAction } from '../data/use-action.js';
import { useResource } from '../data/use-resource.js';
import { McpServers } from './mcp-servers.js';
import { ModelPicker } from './pickers.js';
import { ProviderForm } from './provider-form.js';
import { ThemePicker } from './theme.js';

/** The page for the default model, the providers and their keys. */
export function Settings() {
  const resource = useResource<Choices>('/choices');
  const action = useAction();
  useTitle('Settings');

  const setDefaultModel = (model: string) =>
    action.run(async () => {
      await post('/model', { model });
      resource.reload();
    });

  return (
    <Loaded from={resource}>
      {(choices) => (
        <div className="page narrow">
          <h1>Settings</h1>
          <p className="quiet">
            The model and the providers hold for the command and the terminal too. Keys go into keys.json, and the rest
            into config.yaml.
          </p>
          <div className="pickers">
            <ModelPicker
              label="Default model"
              choices={choices}
              value={choices.savedModel ?? choices.model ?? ''}
              onChange={setDefaultModel}
            />
            <ThemePicker />
          </div>
          {choices.savedModel && choices.savedModel !== choices.model && (
            <p className="quiet">A flag or this project's config comes first, so new sessions use {choices.model}.</p>
          )}
          <ErrorMessage text={action.error} />
          <FirstModelNote model={choices.model} />
          <h2>Providers</h2>
          <ProviderList providers={choices.providers} protocols={choices.protocols} onSaved={resource.reload} />
          <McpServers />
        </div>
      )}
    </Loaded>
  );
}

/** Leads a new user on, once their first key or pick has given them a model. */
function FirstModelNote({ model }: { model?: string }) {
  const [hadModel] = useState(model !== undefined);
  if (hadModel || !model) return null;
  return (
    <p className="note good" role="status">
      New sessions will use {model}. <Link href="/">Start a session</Link>
    </p>
  );
}

interface ProviderListProps {
  providers: ProviderInfo[];
  protocols: string[];
  onSaved(): void;
}

function ProviderList({ providers, protocols, onSaved }: ProviderListProps) {
  // The order is that of the page's first load, so that a row does not move away when its key is saved.
  const [namesInUse] = useState(() => providers.filter(isInUse).map(({ name }) => name));
  const rank = ({ name, isRemovable }: ProviderInfo) => (isRemovable || namesInUse.includes(name) ? 0 : 1);
  const sorted = providers.toSorted((a, b) => rank(a) - rank(b));

  return (
    <div className="list">
      <details name="provider">
        <summary>
          <b>Add a provider</b>
          <small>Any server that speaks one of the protocols</small>
        </summary>
        <ProviderForm takenNames={providers.map(({ name }) => name)} protocols={protocols} onSaved={onSaved} />
      </details>
      {sorted.map((provider) => (
        <details key={provider.name} name="provider">
          <summary>
            <b>{provider.name}</b>
            <small>{provider.givenAddress ?? provider.baseUrl}</small>
            <span className={`badge ${provider.key === 'none' ? '' : 'good'}`}>{describeKey(provider)}</span>
          </summary>
          <ProviderForm provider={provider} onSaved={onSaved} />
        </details>
      ))}
    </div>
  );
}

const isInUse = ({ key, givenAddress }: ProviderInfo) => key !== 'none' || givenAddress !== undefined;

function describeKey({ key, keyRequired, isLocal, isCloud }: ProviderInfo): string {
  if (key === 'environment') return 'Key in the environment';
  if (key === 'token') return 'Token in the environment';
  if (key === 'command') return 'Key from a command';
  if (key === 'stored') return 'Key stored';
  if (keyRequired) return 'No key';
  if (isCloud) return 'Cloud account';
  return isLocal ? 'Local' : 'Key optional';
}
