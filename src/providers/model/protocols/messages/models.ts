import type { Effort } from '../../../../events/settings.js';

/** What a model behind the Messages API takes, as far as its id tells. */
export interface ModelTraits {
  /** How the model is told how much to think: by a budget of tokens, by one of these efforts, or not at all. */
  thinkingControl: 'budget' | 'switch' | readonly Effort[];
  /** Whether the model is asked to think when the user has chosen no effort. */
  thinksByDefault: boolean;
  canStopThinking: boolean;
  /** Whether the model streams the text of its thoughts only if it is asked to. */
  hidesThinking: boolean;
  takesTemperature: 'always' | 'without-thinking' | 'never';
  /** Whether the model's cache can be asked to last for an hour. */
  hasHourCache: boolean;
  takesOutputSchema: boolean;
  /** The highest output limit that is safe to ask for. */
  maxOutputTokens: number;
}

const ALL_EFFORTS: Effort[] = ['low', 'medium', 'high', 'xhigh', 'max'];

/** A model that is not known, such as one on a local server. */
const UNKNOWN: ModelTraits = {
  thinkingControl: 'budget',
  thinksByDefault: false,
  canStopThinking: true,
  hidesThinking: false,
  takesTemperature: 'always',
  hasHourCache: true,
  takesOutputSchema: false,
  maxOutputTokens: 32_000,
};

/**
 * Finds the version in each spelling of an id: `claude-opus-4-5`, `us.anthropic.claude-opus-4-5-20251101-v1:0`,
 * `claude-opus-4-5@20251101`, `anthropic/claude-opus-4.5` and `claude-4.5-opus`. A date is no minor version.
 */
const CLAUDE_VERSION = /claude-(?:[a-z]+-)?(\d)(?:[-._](\d)(?![\da-z]))?(?!\d)/;
const MINIMAX_VERSION = /minimax-m(\d)(?:[.p](\d))?/;

/** Says what the model with this id takes. */
export function traitsOf(model: string): ModelTraits {
  const id = model.toLowerCase();
  if (id.includes('claude')) return claudeTraits(id, versionIn(id, CLAUDE_VERSION));

  const minimaxVersion = versionIn(id, MINIMAX_VERSION);
  return minimaxVersion === undefined ? UNKNOWN : minimaxTraits(minimaxVersion);
}

function versionIn(id: string, pattern: RegExp): number | undefined {
  const [, major, minor = 0] = pattern.exec(id) ?? [];
  return major === undefined ? undefined : Number(`${major}.${minor}`);
}

function claudeTraits(id: string, version: number | undefined): ModelTraits {
  const recent: ModelTraits = {
    thinkingControl: ALL_EFFORTS,
    thinksByDefault: true,
    canStopThinking: false,
    hidesThinking: true,
    takesTemperature: 'never',
    hasHourCache: true,
    takesOutputSchema: true,
    maxOutputTokens: 128_000,
  };
  if (/fable|mythos/.test(id)) return recent;
  // A gateway's own name for a model could stand for any version, so nothing is asked for that the user did not choose.
  if (version === undefined) return { ...UNKNOWN, thinkingControl: ALL_EFFORTS, hidesThinking: true };
  if (version >= 4.7) {
    return { ...recent, thinksByDefault: version >= 5, canStopThinking: version < 5.5 || id.includes('haiku') };
  }

  const older: ModelTraits = { ...UNKNOWN, takesTemperature: 'without-thinking', takesOutputSchema: version >= 4.5 };
  if (version < 4.5) return older;
  if (version < 4.6) return { ...older, maxOutputTokens: 64_000 };
  return { ...older, thinkingControl: ['low', 'medium', 'high', 'max'], hidesThinking: true, maxOutputTokens: 64_000 };
}

function minimaxTraits(version: number): ModelTraits {
  const older: ModelTraits = { ...UNKNOWN, hasHourCache: false };
  if (version < 3) return older;

  const traits: ModelTraits = { ...older, thinksByDefault: true, maxOutputTokens: 128_000 };
  if (version === 3) return { ...traits, thinkingControl: 'switch' };
  return { ...traits, thinkingControl: ALL_EFFORTS, canStopThinking: false };
}
