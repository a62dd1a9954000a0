import type { RecordCondition } from '../../seams/store.js';

// A search looks in an event's texts, and a store sees only the JSON that holds them. The conditions here let every
// record through that can match, and few others. A property test holds them to the search of every event.

/** The blocks of a reply and the items of a header are searched one by one, where the parts of a message are joined. */
const UNJOINED_TYPES = ['assistant/message', 'assistant/recalled', 'request/header'];

/** Characters that JSON writes as they are, and that do not stand between a call's arguments. */
const PLAIN_RUN = /[\w.-]+/g;
/** The long s and the Kelvin sign match these letters, and a store knows only the cases of ASCII. */
const HAS_FOREIGN_CASE = /[sk]/gi;
/** Any character that no ASCII character matches. */
const NOT_ASCII = /[^\p{ASCII}ſ\s]/u;
/** A number in a call's arguments is also searched as JavaScript writes it, so `1e3` as `1000` and `1e999` as `null`. */
const PART_OF_NUMBER = /^([\d.e-]+|[nul]+)$/i;

const MAX_PATTERN_LENGTH = 40;
/** A pattern with fewer fixed characters than this lets most records through. */
const MIN_USEFUL_LENGTH = 3;

/** Gives conditions of which a record must meet one for its event to hold a text. */
export function conditionsFor(query: string, exceptTypes: string[] = []): RecordCondition[] {
  return [
    ...directConditions(query.normalize()).map((condition) => ({ ...condition, exceptTypes })),
    // An escape can stand for any character, or begin a terminal colour in the middle of a word.
    { pattern: '\\u', exceptTypes },
    // A word can begin in one part of a message and end in the next.
    { pattern: '},{"', exceptTypes: [...exceptTypes, ...UNJOINED_TYPES] },
  ];
}

function directConditions(query: string): Pick<RecordCondition, 'pattern' | 'isNotAscii'>[] {
  const runs = query.match(PLAIN_RUN) ?? [];
  const [run = ''] = runs
    .map((each) => each.slice(0, MAX_PATTERN_LENGTH))
    .sort((a, b) => fixedLength(b) - fixedLength(a));
  if (fixedLength(run) < MIN_USEFUL_LENGTH && NOT_ASCII.test(query)) return [{ pattern: '', isNotAscii: true }];

  const own = { pattern: toPattern(run) };
  return PART_OF_NUMBER.test(run) ? [own, { pattern: '"arguments"' }] : [own];
}

/** A store finds a pattern fastest if it starts with a fixed character. */
const toPattern = (run: string) => run.replace(HAS_FOREIGN_CASE, '_').replace(/^_+/, '');

const fixedLength = (run: string) => toPattern(run).replaceAll('_', '').length;
