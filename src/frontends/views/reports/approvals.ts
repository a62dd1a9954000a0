import { callText } from '../../../events/texts.js';
import type { Approval } from '../../../projections/session/waiting.js';

/** Shows all of a model's text, indented, so that no line of it can pass for Verbatim's own. */
export function asQuotation(text: string): string {
  return text.replace(/^/gm, '  │ ');
}

/** A call that waits, with all of its arguments. A title may name only one of them. */
export function describeApproval({ id, tool, input, title, askedAt }: Approval): string {
  const call = callText({ name: tool, arguments: JSON.stringify(input) });
  const saysMore = !title.startsWith(`${tool} `) || title.includes('\n');
  const quoted = saysMore ? `${title}\n${call}` : call;
  return `${id} waits since ${askedAt}:\n${asQuotation(quoted)}`;
}
