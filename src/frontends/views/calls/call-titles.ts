import type { Call } from '../../../events/content.js';
import { parseObject } from '../../../events/json.js';
import { callTitle } from '../../../events/texts.js';

/** Names a call by what it is about. A todo list is shown below its call, so its items are left out here. */
export function shortTitle(call: Call): string {
  if (call.name === 'todo') return call.name;

  const { url, query, question } = parseObject(call.arguments) ?? {};
  const subject = url ?? query ?? question;
  return typeof subject === 'string' ? `${call.name} ${subject}` : callTitle(call);
}
