import { type Declaration, flagName } from '../../src/events/declare-setting.js';
import { DECLARED_SETTINGS } from '../../src/events/settings.js';

const END_OF_SENTENCE = /(?<=\.) (?=[A-Z])/;
const FLAG = /(?<![\w-])--[a-z][a-z-]*/g;

function adviceOnConfig(name: string, place: Declaration['config']): string {
  if (place === 'per-model') return `Set "${name}" for the model under "models" in config.yaml.`;
  return place === 'both' ? `Set "${name}" in config.yaml.` : `A new session takes "${name}" from config.yaml.`;
}

/** What the user does on the page, in place of giving a flag. */
const ADVICE_BY_FLAG = new Map([
  ...DECLARED_SETTINGS.flatMap(([name, { config }]) =>
    config ? [[`--${flagName(name)}`, adviceOnConfig(name, config)] as const] : [],
  ),
  ['--model', 'Pick a model in the box below, or add a provider in Settings.'],
  ['--base-url', 'Check the provider’s key and base URL in Settings.'],
  ['--cwd', 'Pick another workspace.'],
  ['--sandbox', 'With "No sandbox", commands run with your own rights.'],
]);

/**
 * The runtime words its errors for the command line. This puts what works on the page in place of advice about a flag.
 * The first sentence says what happened, so it always stays. So does advice that the page has no way to follow.
 */
export function withoutFlags(message: string): string {
  const [fault = '', ...others] = message.split(END_OF_SENTENCE);
  const advice = others.map((sentence) => {
    const flag = sentence.match(FLAG)?.find((one) => ADVICE_BY_FLAG.has(one));
    return flag ? ADVICE_BY_FLAG.get(flag) : sentence;
  });
  return [fault.replace('such as --base-url ', 'such as '), ...new Set(advice)].join(' ');
}
