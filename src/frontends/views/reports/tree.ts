import { LIMIT_NAMES, LIMIT_SETTINGS } from '../../../events/limits.js';
import { counted } from '../../../events/texts.js';
import { totalInputTokens } from '../../../events/usage.js';
import type { TreeNode, TreeReport } from '../../../projections/selectors/tree-report.js';
import { type Status, WITH_GRANTS } from '../../../projections/session/summary.js';
import { costCell, describeCost, dollars } from '../describe.js';
import { formatCount, headerRow, type Line, numberCell, styled, table } from '../layout.js';
import { oneLine } from '../text.js';

const STATUS_STYLES = {
  completed: 'green',
  running: 'cyan',
  waiting: 'yellow',
  idle: 'dim',
  failed: 'red',
  cancelled: 'yellow',
  limit: 'yellow',
  interrupted: 'yellow',
} as const satisfies Record<Status, string>;

/** Shows a session and its descendants as a table, with the total and the limits below it. */
export function treeLines(report: TreeReport): Line[] {
  const heading = headerRow('SESSION', 'STATUS', ' REQUESTS', ' IN', ' OUT', ' COST', 'TASK');
  const { requests, usd } = report.total;
  return [
    ...table([heading, ...subtreeRows(report)]),
    `Total: ${counted(requests, 'request')}, ${describeCost(usd)}. ${limitsOf(report)}`,
  ];
}

/** Words the tree's limits as a sentence. Gives the empty text if no limit is set. */
export function limitsOf({ spent, limits, hasGrants }: TreeReport): string {
  const phrases: string[] = [];
  for (const name of LIMIT_NAMES) {
    const limit = limits[name];
    if (limit !== undefined) phrases.push(LIMIT_SETTINGS[name].display({ limit, spent, dollars, counted }));
  }
  if (phrases.length === 0) return '';
  return `Limits: ${phrases.join(', ')}${hasGrants ? WITH_GRANTS : ''}.`;
}

/** `branch` is drawn before the session's own id, and `indent` before the branches of its children. */
function subtreeRows(node: TreeNode, branch = '', indent = ''): Line[][] {
  const childRows = node.children.flatMap((child, index) => {
    const isLast = index === node.children.length - 1;
    return isLast ? subtreeRows(child, `${indent}└ `, `${indent}  `) : subtreeRows(child, `${indent}├ `, `${indent}│ `);
  });
  return [sessionRow(node, branch), ...childRows];
}

function sessionRow({ id, status, name, provider, title, usage }: TreeNode, branch: string): Line[] {
  const role = [name, provider !== 'spawn' && provider].filter(Boolean).join(', ');
  return [
    [styled('dim', branch), id],
    styled(STATUS_STYLES[status], status),
    numberCell(formatCount(usage.requests)),
    numberCell(formatCount(totalInputTokens(usage))),
    numberCell(formatCount(usage.output)),
    numberCell(costCell(usage.usd)),
    [styled('cyan', role && `${oneLine(role, 30)}: `), oneLine(title, 44)],
  ];
}
