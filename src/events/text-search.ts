/** A text that was found, with a little of what surrounds it. */
export interface Excerpt {
  before: string;
  match: string;
  after: string;
}

/** Looks for one fixed text in the text that it is given. */
export type Finder = (text: string) => Excerpt | undefined;

const CONTEXT_CHARACTERS = 40;

const ESCAPE = '\x1b';
const TERMINAL_COLOUR = new RegExp(`${ESCAPE}\\[[\\d;]*[mK]`, 'g');
const PATTERN_SYNTAX = /[\\^$.*+?()[\]{}|/]/g;
const QUOTED_OR_WORD = /"([^"]+)"|\S+/g;
const LEADING_LONE_SURROGATE = /^\p{Cs}/u;
const TRAILING_LONE_SURROGATE = /\p{Cs}$/u;

/** Splits a query into its words. Those between double quotes stay together. */
export function searchTerms(query: string): string[] {
  const terms = [...query.matchAll(QUOTED_OR_WORD)].map(([whole, quoted]) => (quoted ?? whole).trim());
  return [...new Set(terms)].filter(Boolean);
}

/** Takes out the escapes with which a terminal is told a colour. */
export const withoutColours = (text: string): string => text.replace(TERMINAL_COLOUR, '');

/** Writes a query as a regular expression, in which any white space matches any other. */
export function searchPattern(query: string): string {
  const words = query.toWellFormed().normalize().trim().split(/\s+/);
  return words.map((word) => word.replace(PATTERN_SYNTAX, '\\$&')).join('\\s+');
}

/** Makes a finder that ignores differences in white space, in how accents are composed, and in terminal colours. */
export function createFinder(query: string, ignoreCase = false): Finder {
  const pattern = new RegExp(searchPattern(query), ignoreCase ? 'iu' : 'u');
  const keepsColours = query.includes(ESCAPE);

  return (text) => {
    const searched = (keepsColours ? text : withoutColours(text)).normalize();
    const found = pattern.exec(searched);
    return found ? excerptAround(searched, found.index, found.index + found[0].length) : undefined;
  };
}

function excerptAround(text: string, start: number, end: number): Excerpt {
  const before = text.slice(Math.max(0, start - CONTEXT_CHARACTERS), start);
  const after = text.slice(end, end + CONTEXT_CHARACTERS);
  // Either cut may have split a surrogate pair.
  return {
    before: before.replace(LEADING_LONE_SURROGATE, ''),
    match: text.slice(start, end),
    after: after.replace(TRAILING_LONE_SURROGATE, ''),
  };
}
