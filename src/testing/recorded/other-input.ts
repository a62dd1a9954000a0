import { textOf } from '../../events/content.js';
import type { Event } from '../../events/vocabulary.js';
import type { SessionOptions } from '../../session/options.js';

/** These settings shape a request, and a replay takes them from the log. */
const REPLAYED_SETTINGS = [
  'temperature',
  'reasoningEffort',
  'maxOutputTokens',
  'contextWindow',
  'cacheLifetime',
  'maxSteps',
  'persona',
  'toolFilter',
  'outputSchema',
  'readOnly',
  'plan',
] as const;

const show = (value: unknown) => (value === undefined || value === null ? 'unset' : JSON.stringify(value));

/** Names a prompt or a setting that a test has changed since its recording. A replay would not see such a change. */
export function findOtherInput(events: Event[], prompts: string[], options: SessionOptions): string | undefined {
  const recordedPrompts = events
    .filter((event) => event.type === 'inbox/added')
    .filter(({ source, data }) => source === 'user' && data.kind === 'followup')
    .map(({ data }) => textOf(data.content));
  const settings = events.find((event) => event.type === 'session/configured')?.data.settings;

  const inputs = [
    { name: 'the prompts', recorded: recordedPrompts, now: prompts },
    // Without a model of its own, a test has had whichever one a key chose.
    { name: 'the model', recorded: settings?.model, now: options.model ?? settings?.model },
    ...REPLAYED_SETTINGS.map((name) => ({ name, recorded: settings?.[name], now: options[name] })),
  ];
  const changed = inputs.find(({ recorded, now }) => show(recorded) !== show(now));
  return changed && `${changed.name} ${show(changed.recorded)}, and the test now has ${show(changed.now)}`;
}
