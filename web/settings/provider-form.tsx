import { type FormEvent, useState } from 'react';
import type { ProviderInfo } from '../../src/frontends/preferences/preferences.js';
import { Dialog } from '../components/dialog.js';
import { ErrorMessage } from '../components/feedback.js';
import { get, post } from '../data/api.js';
import { useAction } from '../data/use-action.js';
import { canBeAsked } from './pickers.js';

interface ProviderFormProps {
  /** The provider to change. Without one, the form adds a provider. */
  provider?: ProviderInfo;
  /** The names that a new provider cannot have. */
  takenNames?: string[];
  /** The protocols that a new provider can have. */
  protocols?: string[];
  onSaved(): void;
}

/** Runs what a button does, and shows the text that the work returns. */
type RunWithStatus = (work: () => Promise<string>) => void;

const MAX_NAMED_MODELS = 20;

const providerPath = (name: string) => `/providers/${encodeURIComponent(name)}`;

/** The form for a provider's address and key. */
export function ProviderForm({ provider, takenNames = [], protocols = [], onSaved }: ProviderFormProps) {
  const action = useAction();
  const [status, setStatus] = useState('');

  const run: RunWithStatus = (work) =>
    action.run(async () => {
      setStatus('');
      setStatus(await work());
      onSaved();
    });

  function onSubmit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = event.currentTarget;
    run(() => save(form, provider, takenNames));
  }

  return (
    <form onSubmit={onSubmit} autoComplete="off">
      <div className="pickers">
        {!provider && <NameAndProtocolFields protocols={protocols} />}
        <AddressAndKeyFields provider={provider} />
      </div>
      {provider && <ProviderNotes provider={provider} />}
      <div className="row">
        <button type="submit" className="primary" disabled={action.isPending}>
          Save
        </button>
        {provider && <ProviderButtons provider={provider} run={run} onRemoved={onSaved} />}
        <span className="quiet" role="status">
          {status}
        </span>
      </div>
      <ErrorMessage text={action.error} />
    </form>
  );
}

/** Only what the user has changed is sent, so that a vendor's usual address is not written into the config. */
async function save(form: HTMLFormElement, provider: ProviderInfo | undefined, takenNames: string[]): Promise<string> {
  const fields = Object.fromEntries(new FormData(form)) as Record<string, string>;
  const { name = provider?.name ?? '', key, baseUrl, protocol } = fields;
  if (takenNames.includes(name)) throw new Error(`There is a provider ${name} already. Change it above.`);

  const isSameAddress = baseUrl === (provider?.baseUrl ?? '');
  const address = isSameAddress ? {} : { [provider?.isCloud ? 'endpoint' : 'baseUrl']: baseUrl };
  await post(providerPath(name), { key: key || undefined, ...address, protocol });
  form.reset();
  return 'Saved.';
}

function ProviderNotes({ provider }: { provider: ProviderInfo }) {
  const { key, keyVariable, missingSetup, givenAddress } = provider;
  return (
    <>
      {givenAddress && (
        <p className="quiet">
          The app was started with the address <code>{givenAddress}</code>, which comes before this one.
        </p>
      )}
      {missingSetup && <p className="quiet">{missingSetup}</p>}
      {key === 'environment' && (
        <p className="quiet">
          <code>{keyVariable}</code> is set, and comes before a stored key.
        </p>
      )}
      {key === 'token' && (
        <p className="quiet">A key that you store comes before the token, and goes to this address.</p>
      )}
      {key === 'command' && (
        <p className="quiet">
          The config has a <code>keyCommand</code>, which comes before a stored key.
        </p>
      )}
    </>
  );
}

function NameAndProtocolFields({ protocols }: { protocols: string[] }) {
  return (
    <>
      <label>
        <span>Name</span>
        <input name="name" required pattern="[\w.\-]+" title="Letters, digits, dots, dashes and underscores" />
      </label>
      <label>
        <span>Protocol</span>
        <select name="protocol">
          {protocols.map((protocol) => (
            <option key={protocol}>{protocol}</option>
          ))}
        </select>
      </label>
    </>
  );
}

function AddressAndKeyFields({ provider }: { provider?: ProviderInfo }) {
  return (
    <>
      <label className="wide">
        <span>Base URL</span>
        <input
          name="baseUrl"
          type="url"
          required={!provider}
          defaultValue={provider?.baseUrl}
          placeholder="http://127.0.0.1:8080/v1"
        />
      </label>
      <label className="wide">
        <span>Key</span>
        <input name="key" type="password" autoComplete="new-password" placeholder={keyPlaceholder(provider)} />
      </label>
    </>
  );
}

function keyPlaceholder(provider?: ProviderInfo): string {
  if (provider?.key === 'stored') return 'Stored, and never shown';
  return provider?.keyRequired ? 'Paste your API key' : 'Optional';
}

interface ButtonsProps {
  provider: ProviderInfo;
  run: RunWithStatus;
  onRemoved(): void;
}

function ProviderButtons({ provider, run, onRemoved }: ButtonsProps) {
  const path = providerPath(provider.name);

  async function removeKey(): Promise<string> {
    await post(path, { key: '' });
    return 'Removed.';
  }

  async function listModels(): Promise<string> {
    const models = await get<string[]>(`${path}/models`);
    const named = models.slice(0, MAX_NAMED_MODELS).join(', ') || 'no models';
    const unnamed = models.length - MAX_NAMED_MODELS;
    return unnamed > 0 ? `It has ${named} and ${unnamed} more.` : `It has ${named}.`;
  }

  return (
    <>
      {provider.key === 'stored' && (
        <button type="button" onClick={() => run(removeKey)}>
          Remove the key
        </button>
      )}
      {canBeAsked(provider) && (
        <button type="button" onClick={() => run(listModels)}>
          List its models
        </button>
      )}
      {provider.isRemovable && <RemoveProvider name={provider.name} onRemoved={onRemoved} />}
    </>
  );
}

function RemoveProvider({ name, onRemoved }: { name: string; onRemoved(): void }) {
  const [isAsking, setAsking] = useState(false);

  async function remove(): Promise<void> {
    await post(`${providerPath(name)}/remove`);
    onRemoved();
  }

  return (
    <>
      <button type="button" className="danger" onClick={() => setAsking(true)}>
        Remove the provider…
      </button>
      {isAsking && (
        <Dialog
          title={`Remove ${name}?`}
          confirm="Remove"
          isDestructive
          onConfirm={remove}
          onClose={() => setAsking(false)}
        >
          <p>Its address and its stored key are removed. Sessions that use it stop, until you pick another model.</p>
        </Dialog>
      )}
    </>
  );
}
