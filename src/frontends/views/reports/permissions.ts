import type { Rights } from '../../../events/rights.js';
import type { Data } from '../../../events/vocabulary.js';
import { type Line, styled, table } from '../layout.js';
import { oneLine } from '../text.js';

type Configured = Data<'session/configured'>;

/** The lists of rules, with the strongest first. */
export const RULE_LISTS = ['deny', 'ask', 'allow'] as const;
type RuleList = (typeof RULE_LISTS)[number];

const SANDBOX_WORDS: Record<Rights['sandbox'], string> = {
  'read-only': 'tools may write none of your files',
  'workspace-write': 'tools may write only in the workspace',
  off: 'tools may do whatever you may',
};

/** Says where a rule in one of these lists was written, if it is in any. */
export function ruleOrigin(configured: Configured, rule: string, lists: readonly RuleList[] = RULE_LISTS) {
  const isIn = (rules: Partial<Record<RuleList, string[]>> = {}) => lists.some((list) => rules[list]?.includes(rule));
  if (isIn(configured.settings)) return 'this session';
  if (isIn(configured.permissions)) return 'your config';
  return isIn(configured.importedRules) ? 'the settings of Claude Code or Codex' : undefined;
}

/** Lays out what a session's tools may do. `granted` holds the rules that the user has approved for the session. */
export function permissionLines(rights: Rights, configured: Configured, granted: string[]): Line[] {
  const { sandbox, plan, network, writable = [] } = rights;
  const facts = [
    [styled('bold', `Sandbox: ${sandbox}`), `, so ${SANDBOX_WORDS[sandbox]}.`],
    ...(plan ? ['Plan mode is on, so the agent changes nothing.'] : []),
    ...(sandbox === 'off' ? [] : [network ? 'The network is open.' : 'Commands reach only the hosts that you allow.']),
    ...writable.map((folder) => `Also writable: ${oneLine(folder)}`),
  ];

  const row = (list: string, rule: string, origin = '') => [
    styled('cyan', `  ${list}`),
    oneLine(rule),
    styled('dim', origin),
  ];
  const rules = [
    ...RULE_LISTS.flatMap((list) =>
      (rights[list] ?? []).map((rule) => row(list, rule, ruleOrigin(configured, rule, [list]))),
    ),
    ...granted.map((rule) => row('allow', rule, 'your answer, for this session')),
  ];
  return [...facts, ...table(rules), 'A call that no rule names is allowed.'];
}
