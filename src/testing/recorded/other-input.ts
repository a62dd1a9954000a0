import { checkMessages } from '../../core/log/brought-history.js';
import { textOf } from '../../events/content.js';
import type { Event } from '../../events/vocabulary.js';
import { type SessionOptions, settingsAmong } from '../../session/options.js';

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
  'nativeOutput',
  'readOnly',
  'plan',
] as const;

const show = (value: unknown) => (value === undefined || value === null ? 'unset' : JSON.stringify(value));

/** Names a prompt or a setting that a test has changed since its recording. A replay would not see such a change. */
export function findOtherInput(
  events: Event[],
  prompts: string[],
  options: SessionOptions,
  mask: (text: string) => string,
): string | undefined {
  const recordedPrompts = events
    .filter((event) => event.type === 'inbox/added')
    .filter(({ source, data }) => source === 'user' && data.kind === 'followup')
    .map(({ data }) => textOf(data.content));
  const settings = events.find((event) => event.type === 'session/configured')?.data.settings;

  const given = settingsAmong(options);
  const messages = checkMessages(options.messages ?? []).map(({ role, text }) => `${role}: ${mask(text)}`);
  const inputs = [
    { name: 'the messages', recorded: broughtMessages(events), now: messages },
    { name: 'the prompts', recorded: recordedPrompts, now: prompts.map(mask) },
    // Without a model of its own, a test has had whichever one a key chose.
    { name: 'the model', recorded: settings?.model, now: options.model ?? settings?.model },
    ...REPLAYED_SETTINGS.map((name) => ({ name, recorded: settings?.[name], now: given[name] })),
  ];
  const changed = inputs.find(({ recorded, now }) => show(recorded) !== show(now));
  return changed && `${changed.name} ${show(changed.recorded)}, and the test now has ${show(changed.now)}`;
}

function broughtMessages(events: Event[]): string[] {
  return events.flatMap(({ type, source, data }) => {
    if (type === 'assistant/recalled') return `assistant: ${textOf(data.content)}`;
    return type === 'inbox/added' && source === 'user' && data.kind === 'context'
      ? `user: ${textOf(data.content)}`
      : [];
  });
}
