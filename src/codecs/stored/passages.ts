// Claude Code and Codex put files, skills and notes into the texts that they send. The rules here find them again.

/** What a stretch of a text is. */
export interface Subject {
  /**
   * `instructions` is a file such as CLAUDE.md, `skills` the list of skills, and `skill` one that has been loaded.
   * `mcp` is what an MCP server adds besides schemas. A `reminder` is any other note of the program's.
   */
  kind: 'system' | 'instructions' | 'skills' | 'skill' | 'mcp' | 'reminder' | 'user' | 'result';
  /** The heading of a section, or the subject of a reminder. */
  name?: string;
  file?: string;
  server?: string;
}

/** A stretch of whole lines. The passages of a text, joined, are that text. */
export interface Passage extends Subject {
  text: string;
}

interface Rule {
  /** Matches the first line. Its first group is passed to `subject`. */
  start: RegExp;
  /** Matches the last line. The rule does not apply to a text that has no such line. */
  last?: RegExp;
  /** Matches the first line of what follows. With neither this nor `last`, the passage runs to the end. */
  until?: RegExp;
  /** Set if the rule applies only at the start of a text. */
  isWholeText?: true;
  subject(captured: string, lines: string[]): Subject;
  inner?: Rule[];
}

const ANY_LINE = /^/;
const CLAUDE_FILE = /^Contents of ((?:[/~]|[A-Z]:\\).*?)(?: \([^()]*\))?:$/;
const CLAUDE_NOTE =
  /^(The following (skills|deferred tools) |Available agent types |Today's date is |# MCP Server Ins)/;
/** A server's instructions may have headings of their own, which begin with a capital as servers' names seldom do. */
const CLAUDE_SERVER = /^## ([a-z0-9]\S*|claude\.ai .+)$/;
const HEADING = /^# (.+)$/;

/** Claude Code spells a server's name like this in the names of its tools. */
const mcpServer = (name: string): Subject => ({ kind: 'mcp', server: name.replace(/[^\w-]/g, '_') });
const reminder = (name: string): Subject => ({ kind: 'reminder', name });

const CLAUDE_NOTES: Rule[] = [
  { start: CLAUDE_FILE, until: CLAUDE_FILE, subject: (file) => ({ kind: 'instructions', file }) },
  { start: /^The following skills are available/, until: CLAUDE_NOTE, subject: () => ({ kind: 'skills' }) },
  { start: /^Available agent types /, until: CLAUDE_NOTE, subject: () => reminder('agent types') },
  {
    start: /^The following deferred tools /,
    until: /^$/,
    subject: () => reminder('deferred tools'),
    inner: [{ start: /^mcp__(.+?)__/, until: ANY_LINE, subject: mcpServer }],
  },
  {
    start: /^# MCP Server Instructions$/,
    until: CLAUDE_NOTE,
    subject: () => reminder('MCP servers'),
    inner: [{ start: CLAUDE_SERVER, until: CLAUDE_SERVER, subject: mcpServer }],
  },
];

const CLAUDE_REMINDER: Rule = {
  start: /^<system-reminder>/,
  last: /<\/system-reminder>$/,
  subject: () => ({ kind: 'reminder' }),
  inner: CLAUDE_NOTES,
};

const CLAUDE_SKILL: Rule = {
  start: /^Base directory for this skill: (.+)$/,
  isWholeText: true,
  subject: (folder) => ({ kind: 'skill', file: `${folder}/SKILL.md` }),
  inner: [CLAUDE_REMINDER],
};

const CODEX_BLOCKS: Rule[] = [
  {
    // Codex joins the files from the repository's top down to the working folder, and names only that folder.
    start: /^# AGENTS\.md instructions(?: for (.+))?$/,
    isWholeText: true,
    subject: (folder) => ({ kind: 'instructions', file: folder ? `${folder}/AGENTS.md` : 'AGENTS.md' }),
    inner: [
      {
        start: /^<INSTRUCTIONS>$/,
        last: /^--- project-doc ---$/,
        subject: () => ({ kind: 'instructions', file: '$CODEX_HOME/AGENTS.md' }),
      },
    ],
  },
  { start: /^<user_instructions>$/, isWholeText: true, subject: () => ({ kind: 'instructions', file: 'AGENTS.md' }) },
  { start: /^<skills_instructions>$/, isWholeText: true, subject: () => ({ kind: 'skills' }) },
  {
    start: /^<skill>$/,
    isWholeText: true,
    subject: (_, lines) => ({ kind: 'skill', file: lines[2]?.match(/^<path>(.+)<\/path>/)?.[1] }),
  },
];

const TAGGED_NOTE: Rule = {
  start: /^<([a-z][\w -]*)>/,
  isWholeText: true,
  subject: reminder,
  inner: [{ start: /^- mcp__([\w-]+):/, until: ANY_LINE, subject: mcpServer }],
};

const SECTION: Rule = { start: HEADING, until: HEADING, subject: (name) => ({ kind: 'system', name }) };

/** The rules for each kind of text. Of two that start at the same line, the first applies. */
const RULES = {
  system: [CLAUDE_REMINDER, ...CODEX_BLOCKS, TAGGED_NOTE, ...CLAUDE_NOTES, SECTION],
  reminder: [CLAUDE_REMINDER, CLAUDE_SKILL, ...CODEX_BLOCKS, TAGGED_NOTE, ...CLAUDE_NOTES],
  user: [CLAUDE_REMINDER, CLAUDE_SKILL, ...CODEX_BLOCKS],
  result: [CLAUDE_REMINDER],
};

export type TextKind = keyof typeof RULES;

/** Splits a text of another program's. `kind` says what the text is wherever no rule applies. */
export function splitIntoPassages(text: string, kind: TextKind): Passage[] {
  if (kind === 'result' && !text.includes('<system-reminder>')) return [{ kind, text }];
  return joinAlike(splitLines(text.split(/(?<=\n)/), { kind }, RULES[kind]));
}

function splitLines(lines: string[], subject: Subject, rules: Rule[]): Passage[] {
  const bareLines = lines.map((line) => line.trimEnd());
  const possible = new Set(rules);
  const passages: Passage[][] = [];

  for (let index = 0; index < lines.length; ) {
    const found = findRule(bareLines, index, possible);
    const end = found?.end ?? index + 1;
    const taken = lines.slice(index, end);
    passages.push(found ? applyRule(found.rule, taken) : [{ ...subject, text: taken.join('') }]);
    index = end;
  }
  return passages.flat();
}

/** Finds the rule that starts at a line, and where its passage ends. Rules that can no longer apply leave the set. */
function findRule(lines: string[], index: number, rules: Set<Rule>): { rule: Rule; end: number } | undefined {
  for (const rule of rules) {
    if (rule.isWholeText) rules.delete(rule);
    if (!rule.start.test(lines[index] ?? '')) continue;

    if (!rule.last) return { rule, end: findLine(lines, index + 1, rule.until) };
    const last = findLine(lines, index, rule.last);
    if (last < lines.length) return { rule, end: last + 1 };
    rules.delete(rule);
  }
  return undefined;
}

/** The index of the first line from `from` on that matches, or else the number of lines. */
function findLine(lines: string[], from: number, pattern: RegExp | undefined): number {
  let index = from;
  while (index < lines.length && !pattern?.test(lines[index] ?? '')) index++;
  return index;
}

/** The inner rules see neither the first line nor a closing one. */
function applyRule(rule: Rule, lines: string[]): Passage[] {
  const [first = '', ...rest] = lines;
  const subject = rule.subject(first.trimEnd().match(rule.start)?.[1] ?? '', lines);
  if (!rule.inner) return [{ ...subject, text: lines.join('') }];

  const closing = rule.last ? (rest.pop() ?? '') : '';
  const inner = joinAlike(splitLines(rest, subject, rule.inner));
  // Tags around a single passage are a part of it.
  if (rule.last && inner.length === 1) return inner.map((passage) => ({ ...passage, text: lines.join('') }));
  return [{ ...subject, text: first }, ...inner, { ...subject, text: closing }];
}

/** Joins neighbours that have one subject. Blank lines go with what comes before them. */
function joinAlike(passages: Passage[]): Passage[] {
  const joined: Passage[] = [];
  for (const passage of passages) {
    const last = joined.at(-1);
    if (last && (passage.text.trim() === '' || haveOneSubject(last, passage))) last.text += passage.text;
    else joined.push({ ...passage });
  }
  return joined;
}

const haveOneSubject = (a: Subject, b: Subject) =>
  a.kind === b.kind && a.name === b.name && a.file === b.file && a.server === b.server;
