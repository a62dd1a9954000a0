import { SANDBOXES } from '../../../events/rights.js';
import type { Settings } from '../../../events/settings.js';
import type { Data } from '../../../events/vocabulary.js';
import { styled } from '../../views/layout.js';
import { permissionLines, RULE_LISTS, ruleOrigin } from '../../views/reports/permissions.js';
import type { TerminalApp } from '../app.js';

const ACTION_AND_REST = /^(\S*)\s*(.*)$/s;
const USAGE = 'To change them for this session: /permissions allow, ask, deny or remove <rule>, or sandbox <mode>.';

/** Shows what the session's tools may do, after the change that the text asks for. */
export async function permissions({ sessions, display, current: { id } }: TerminalApp, text: string): Promise<void> {
  const session = await sessions.acquire(id);
  const [, action = '', rest = ''] = ACTION_AND_REST.exec(text) ?? [];
  const before = session.state.headers.configured?.data;
  if (!before) throw new Error('This session has no settings yet.');

  if (action) {
    if (action === 'remove') checkRemovable(before, session.state.approvals.granted, rest);
    await sessions.configure(id, changeFor(before.settings, action, rest));
  }

  const { rights, state } = session;
  const lines = permissionLines(rights, state.headers.configured?.data ?? before, [...state.approvals.granted]);
  display.print([...lines, styled('dim', USAGE)]);
}

function checkRemovable(configured: Data<'session/configured'>, granted: Set<string>, rule: string): void {
  const origin = ruleOrigin(configured, rule);
  if (!rule || origin === 'this session') return;
  if (origin) throw new Error(`Remove that rule in ${origin}.`);
  if (granted.has(rule)) throw new Error(`Your answer holds for this session. /permissions deny ${rule} overrides it.`);
  throw new Error(`This session has no rule ${rule}.`);
}

function changeFor(settings: Settings, action: string, rest: string): Partial<Settings> {
  if (action === 'sandbox') return { sandbox: parseSandbox(rest) };

  const list = RULE_LISTS.find((name) => name === action);
  if (!rest || !(list || action === 'remove')) throw new Error(USAGE);

  // A rule stands in one list only, so that the latest word on it holds.
  const others = (name: (typeof RULE_LISTS)[number]) => settings[name]?.filter((rule) => rule !== rest) ?? [];
  return Object.fromEntries(RULE_LISTS.map((name) => [name, name === list ? [...others(name), rest] : others(name)]));
}

function parseSandbox(text: string): Settings['sandbox'] {
  const mode = SANDBOXES.find((name) => name === text.toLowerCase());
  if (!mode) throw new Error(`The sandbox is one of ${SANDBOXES.join(', ')}.`);
  return mode;
}
