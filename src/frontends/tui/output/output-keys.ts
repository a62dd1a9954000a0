import { messageOf } from '../../../events/errors.js';
import type { OpenSessions } from '../../open-sessions/open-sessions.js';
import { PLAN_APPROVAL } from '../../views/chat/plan.js';
import type { Display } from '../screen/display.js';
import { awaitsPlanApproval } from '../screen/screen-state.js';

interface Context {
  sessions: OpenSessions;
  display: Display;
  current: { id: string };
}

interface OutputKey {
  key: string;
  label: string;
  hint: string;
  run(context: Context): void | Promise<void>;
}

/** The keys that act on what the UI shows. */
export const OUTPUT_KEYS: OutputKey[] = [
  { key: 'ctrl-o', label: 'Ctrl-O', hint: 'Unfold the latest output', run: ({ display }) => display.unfoldLatest() },
  { key: 'ctrl-t', label: 'Ctrl-T', hint: 'Hide or show the jobs, agents and todo list', run: toggleWorkList },
  { key: 'ctrl-y', label: 'Ctrl-Y', hint: 'Approve the plan and go on', run: approvePlan },
];

/** Acts on a key if it is one of `OUTPUT_KEYS`. It prints its own errors. */
export async function pressOutputKey(context: Context, pressed: string): Promise<void> {
  try {
    await OUTPUT_KEYS.find(({ key }) => key === pressed)?.run(context);
  } catch (error) {
    context.display.printError(context.sessions.mask(messageOf(error)));
  }
}

function toggleWorkList({ display: { screen } }: Context): void {
  screen.trigger.set({ change: { isWorkListHidden: !screen.getSnapshot().context.isWorkListHidden } });
}

async function approvePlan({ sessions, display: { screen }, current: { id } }: Context): Promise<void> {
  if (!awaitsPlanApproval(screen.getSnapshot().context)) return;
  // A second press must not approve it again.
  screen.trigger.set({ change: { endsWithPlan: false } });

  await sessions.configure(id, { plan: false });
  await sessions.sendMessage(id, PLAN_APPROVAL);
}
