import { type Header, routeKey } from '../../events/vocabulary.js';
import { commonPrefix, type Prefix, type RequestUnits } from '../units.js';
import { weighText } from '../weights.js';

/** How one provider's prompt cache behaves. */
export interface CacheRules {
  /** Where a hit can end: at any token, where an earlier request ended, or there and also after the system prompt. */
  hitEndsAt: 'token' | 'request' | 'breakpoint';
  /** Shorter prefixes are not cached. */
  minimumTokens: number;
  /** Missing if the provider names no lifetime. */
  lifetimeMinutes?: number;
  /** How many different prefixes the cache keeps. */
  slots: number;
}

const DEFAULT_RULES: CacheRules = { hitEndsAt: 'token', minimumTokens: 0, slots: 16 };

/** How long Claude keeps a prompt, unless the request asks for an hour. */
export const SHORT_LIFETIME_MINUTES = 5;
export const HOUR_LIFETIME_MINUTES = 60;

const CLAUDE_RULES: CacheRules = {
  ...DEFAULT_RULES,
  hitEndsAt: 'breakpoint',
  minimumTokens: 1024,
  lifetimeMinutes: SHORT_LIFETIME_MINUTES,
};

const PROVIDER_RULES = new Map<string, CacheRules>([
  ['anthropic', CLAUDE_RULES],
  ['bedrock', CLAUDE_RULES],
  ['vertex-anthropic', CLAUDE_RULES],
  ['minimax', { ...DEFAULT_RULES, hitEndsAt: 'breakpoint', minimumTokens: 512, lifetimeMinutes: 5 }],
  ['openai', { ...DEFAULT_RULES, minimumTokens: 1024, lifetimeMinutes: 30 }],
  ['azure', { ...DEFAULT_RULES, minimumTokens: 1024 }],
  ['gemini', { ...DEFAULT_RULES, minimumTokens: 4096 }],
  ['vertex', { ...DEFAULT_RULES, minimumTokens: 4096 }],
  ['deepseek', { ...DEFAULT_RULES, hitEndsAt: 'request' }],
  ['ollama', { ...DEFAULT_RULES, slots: 1 }],
  ['llamacpp', { ...DEFAULT_RULES, slots: 1 }],
  ['lmstudio', { ...DEFAULT_RULES, slots: 1 }],
]);

/** The rules by which its provider keeps a prompt. */
export function cacheRules({ header, isKeptForHour }: PromptTiming): CacheRules {
  const rules = PROVIDER_RULES.get(header.route.provider) ?? DEFAULT_RULES;
  return isKeptForHour ? { ...rules, lifetimeMinutes: HOUR_LIFETIME_MINUTES } : rules;
}

/** The output limit, the temperature and the cache's own lifetime are no part of what is cached. */
const HARMLESS_FIELD = /^(max_?(output_?)?tokens|temperature|cacheLifetime|ttl)$/i;

/** Whether two headers agree in each option that can change what a provider makes of the messages. */
export function hasSameOptions(a: Header, b: Header): boolean {
  const optionsKey = ({ codec, options }: Header) =>
    JSON.stringify([codec.id, options], (key, value) => (HARMLESS_FIELD.test(key) ? undefined : value));
  return a === b || optionsKey(a) === optionsKey(b);
}

/** A request as the cache sees it. */
export interface Prompt {
  header: Header;
  units: RequestUnits;
  /** When the request was sent, in milliseconds. */
  time: number;
  /** Whether the provider keeps the prompt for an hour. That is known once it has answered. */
  isKeptForHour?: boolean;
}

/** Where and when a prompt was sent, and how long it is kept. */
export type PromptTiming = Omit<Prompt, 'units'>;

/** The pause between two requests. */
export const minutesBetween = (earlier: PromptTiming, later: PromptTiming): number =>
  (later.time - earlier.time) / 60_000;

/** The tokens that the provider counted for a prompt of so many units. */
interface Count {
  units: number;
  tokens: number;
}

/** A prompt that the provider has seen. */
interface CachedPrompt extends Prompt {
  /** The counts for the shorter prompts that this one grew from, and last for this one. */
  counts: Count[];
}

/** Guesses what a provider has cached, from the requests that it has answered. */
export class CacheModel {
  #cached: CachedPrompt[] = [];

  /** How many tokens of a prompt the provider should find in its cache. */
  predict(prompt: Prompt): number {
    const rules = cacheRules(prompt);
    const hits = this.#cachedOnSameRoute(prompt)
      .slice(-rules.slots)
      .filter((cached) => minutesBetween(cached, prompt) <= (cacheRules(cached).lifetimeMinutes ?? Infinity))
      .map((cached) => tokensHit(cached, prompt, rules));
    const best = Math.max(0, ...hits);
    return best < rules.minimumTokens ? 0 : Math.round(best);
  }

  /** Notes a prompt that the provider has answered. It takes the place of a prompt that it grew from. */
  remember(prompt: Prompt, tokens: number): void {
    const ancestor = this.#cachedOnSameRoute(prompt).findLast((cached) => hasGrownInto(cached, prompt));
    const counts = ancestor?.counts ?? [];
    counts.push({ units: prompt.units.length, tokens });

    const others = this.#cached.filter((cached) => cached !== ancestor);
    this.#cached = [...others, { counts, ...prompt }].slice(-DEFAULT_RULES.slots);
  }

  #cachedOnSameRoute({ header }: Prompt): CachedPrompt[] {
    const isSameRoute = (other: Header) => other === header || routeKey(other.route) === routeKey(header.route);
    return this.#cached.filter((cached) => isSameRoute(cached.header));
  }
}

function hasGrownInto(earlier: Prompt, later: Prompt): boolean {
  const isPrefix = commonPrefix(earlier.units, later.units).units === earlier.units.length;
  return isPrefix && hasSameOptions(earlier.header, later.header);
}

/** How many tokens of a prompt one cached prompt supplies. */
function tokensHit(cached: CachedPrompt, prompt: Prompt, { hitEndsAt }: CacheRules): number {
  const headerPrefix = { units: cached.header.system.length + cached.header.tools.length, characters: 0 };
  const common = commonPrefix(cached.units, prompt.units);
  const sharesHeader = common.units >= headerPrefix.units;
  // Other options spoil the cache from the first message on.
  const prefix = sharesHeader && !hasSameOptions(cached.header, prompt.header) ? headerPrefix : common;
  const lastWholeRequest = cached.counts.findLast(({ units }) => units <= prefix.units);

  switch (hitEndsAt) {
    case 'token':
      return tokensInPrefix(cached, prefix);
    case 'request':
      return lastWholeRequest?.tokens ?? 0;
    case 'breakpoint':
      if (lastWholeRequest) return lastWholeRequest.tokens;
      return sharesHeader ? tokensInPrefix(cached, headerPrefix) : 0;
  }
}

/** Estimates a prefix's tokens. Between two of the provider's own counts, the tokens are shared out by weight. */
function tokensInPrefix({ units, counts }: CachedPrompt, prefix: Prefix): number {
  const index = counts.findLastIndex((count) => count.units <= prefix.units);
  const below = counts[index] ?? { units: 0, tokens: 0 };
  const above = counts[index + 1];
  if (!above) return below.tokens;

  const weightSinceBelow = (count: number) => units.weight(count) - units.weight(below.units);
  const partOfNextUnit = units.at(prefix.units)?.text.slice(0, prefix.characters) ?? '';
  const weight = weightSinceBelow(prefix.units) + weighText(partOfNextUnit);
  return below.tokens + ((above.tokens - below.tokens) * weight) / weightSinceBelow(above.units);
}
