import type { Settings } from '../../src/events/settings.js';
import type { Choices, ProviderInfo } from '../../src/frontends/preferences/preferences.js';
import { ComboBox } from '../components/combo-box.js';
import { type FieldProps, Select } from '../components/fields.js';
import { query } from '../data/api.js';

/** The settings that the user can pick for a session. */
export type PickedSettings = Partial<Pick<Settings, 'model' | 'preset' | 'sandbox' | 'plan'>>;

type PickerProps = Omit<FieldProps, 'label'>;

const SANDBOX_NAMES: Record<Settings['sandbox'], string> = {
  'workspace-write': 'Write in the workspace',
  'read-only': 'Read only',
  off: 'No sandbox',
};

const MODE_NAMES = { act: 'Act', plan: 'Plan' };

interface SessionPickersProps {
  choices: Choices;
  picked: PickedSettings & Pick<Partial<Settings>, 'baseUrl'>;
  /** The id of the session, unless it is a new one. */
  session?: string;
  onChange(change: PickedSettings): void;
}

/** The fields for a session's model, preset, sandbox and mode. A setting that is not picked shows its default. */
export function SessionPickers({ choices, picked, session, onChange }: SessionPickersProps) {
  const model = picked.model ?? choices.model ?? '';
  const provider = choices.providers.find(({ name }) => model.startsWith(`${name}/`));
  const address = session ? picked.baseUrl : provider?.givenAddress;
  return (
    <>
      <ModelPicker
        choices={choices}
        session={session}
        value={model}
        note={address && `at ${address}`}
        onChange={(next) => onChange({ model: next })}
      />
      <PresetPicker
        choices={choices}
        value={picked.preset ?? choices.preset}
        onChange={(preset) => onChange({ preset })}
      />
      <Select
        label="Sandbox"
        value={picked.sandbox ?? choices.sandbox}
        options={SANDBOX_NAMES}
        onChange={(sandbox) => onChange({ sandbox: sandbox as Settings['sandbox'] })}
      />
      <Select
        label="Mode"
        value={picked.plan ? 'plan' : 'act'}
        options={MODE_NAMES}
        onChange={(mode) => onChange({ plan: mode === 'plan' })}
      />
    </>
  );
}

/** The field for a folder, which suggests recent folders and completes paths. */
export function WorkspacePicker({ recent, ...field }: PickerProps & { recent: string[] }) {
  return (
    <ComboBox
      {...field}
      label="Workspace"
      suggestions={[field.value, ...recent]}
      suggestionsPath={(path) => `/folders${query({ path })}`}
    />
  );
}

/** Whether a provider has what it takes to be asked for its models: an address, and a key if it needs one. */
export const canBeAsked = ({ baseUrl, givenAddress, keyRequired, key }: ProviderInfo): boolean =>
  (givenAddress ?? baseUrl) !== undefined && (!keyRequired || key !== 'none');

/** The field for a model, which suggests the known models and the providers that can be asked for more. */
export function ModelPicker({
  choices,
  session,
  label = 'Model',
  ...field
}: PickerProps & { label?: string; note?: string; choices: Choices; session?: string }) {
  const { models, providers } = choices;
  const readyPrefixes = providers
    .filter((provider) => canBeAsked(provider) && !provider.missingSetup)
    .map(({ name }) => `${name}/`);

  // A provider is asked for its models only once the user names it.
  function offeredModelsPath(typed: string): string | undefined {
    const provider = providers.find(({ name }) => typed.startsWith(`${name}/`));
    return provider && canBeAsked(provider) ? `/providers/${provider.name}/models${query({ session })}` : undefined;
  }

  return (
    <ComboBox
      {...field}
      label={label}
      suggestions={[...models, ...readyPrefixes]}
      suggestionsPath={offeredModelsPath}
      placeholder="provider/model"
      isUnfinished={(text) => text.endsWith('/')}
    />
  );
}

/** The field for a preset. */
export function PresetPicker({ choices, ...field }: PickerProps & { choices: Choices }) {
  const options = Object.fromEntries(choices.presets.map((name) => [name, name]));
  return <Select {...field} label="Preset" options={options} />;
}
