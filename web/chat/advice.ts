import { type Declaration, flagName } from '../../src/events/declare-setting.js';
import { DECLARED_SETTINGS } from '../../src/events/settings.js';

const END_OF_SENTENCE = /(?<=\.) (?=[A-Z])/;
const FLAG = /(?<![\w-])--[a-z][a-z-]*/g;
/** The advice of an error when no key was sent. Settings can store one, so no variable is needed. */
const SET_KEY_VARIABLE = / \(set \w+\)$|(?<= needs a key\.) Set \w+\.$/;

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
 * The runtime words its errors for the command line. This puts what works on the page in place of advice about a flag
 * or a key's variable. It has to go by the words, since a log keeps only an error's code and message.
 * The first sentence says what happened, so it always stays. So does advice that the page has no way to follow.
 */
export function withPageAdvice(message: string): string {
  const [fault = '', ...others] = withKeyAdvice(message).split(END_OF_SENTENCE);
  const advice = others.map((sentence) => {
    const flag = sentence.match(FLAG)?.find((one) => ADVICE_BY_FLAG.has(one));
    return flag ? ADVICE_BY_FLAG.get(flag) : sentence;
  });
  return [fault.replace('such as --base-url ', 'such as '), ...new Set(advice)].join(' ');
}

function withKeyAdvice(message: string): string {
  const fault = message.replace(SET_KEY_VARIABLE, '');
  if (fault === message) return message;
  return `${fault.replace(/\.?$/, '.')} Enter the provider’s key in Settings.`;
}
