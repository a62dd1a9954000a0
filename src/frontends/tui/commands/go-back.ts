import { counted } from '../../../events/texts.js';
import type { OpenSessions } from '../../open-sessions/open-sessions.js';
import type { RewindChoice } from '../../open-sessions/rewinds.js';
import {
  describePlan,
  describePrompt,
  describeReturn,
  type PlanSection,
  type PromptSummary,
  possibleTargets,
  type RestorePlan,
  TARGET_HINTS,
  TARGET_NAMES,
} from '../../views/files/going-back.js';
import { type Line, type Style, styled } from '../../views/layout.js';
import { oneLine } from '../../views/text.js';
import { fold } from '../output/folding.js';
import { indent } from '../output/transcript.js';
import type { Display } from '../screen/display.js';
import type { CurrentSession } from '../session/current-session.js';

const MAX_TITLE_WIDTH = 44;
/** How many files are listed. Conflicts are all listed, since the user has to decide about each. */
const MAX_FILES = 15;

const SECTION_STYLES: Record<PlanSection['kind'], Style | undefined> = {
  plain: undefined,
  notice: 'dim',
  warning: 'yellow',
  error: 'red',
};

/** Lets the user pick a prompt, shows what going back would do, and then goes back as the user chooses. */
export async function goBack(sessions: OpenSessions, display: Display, current: CurrentSession): Promise<void> {
  const { rewinds } = sessions;
  const { id } = current;
  await rewinds.checkIdle(id);
  const prompt = await pickPrompt(display, await rewinds.prompts(id));
  if (!prompt) return;

  const plan = await rewinds.plan(id, prompt.seq);
  const heading = styled('bold', `Going back to before: ${prompt.title}`);
  display.print([heading, ...indent(describePlan(plan).flatMap(sectionLines))]);
  const choice = await askWhatGoesBack(display, plan);
  if (!choice) return display.printNote('Nothing was changed.');

  const result = await rewinds.apply(id, { prompt: prompt.seq, ...choice });
  // The transcript shows the undo itself, as it shows every event.
  if (choice.target === 'files') return;

  await current.switchTo(await sessions.acquire(result.session));
  display.printNote(describeReturn(choice.target, result.restoredFiles));
  display.input.trigger.returned({ text: result.prompt });
}

/** Takes back the last undo. If that had left the conversation for a fork, this returns to it. */
export async function redo(sessions: OpenSessions, current: CurrentSession): Promise<void> {
  const { session } = await sessions.rewinds.redo(current.id);
  if (session !== current.id) await current.switchTo(await sessions.acquire(session));
}

async function pickPrompt(display: Display, prompts: PromptSummary[]): Promise<PromptSummary | undefined> {
  if (prompts.length === 0) {
    display.printNote('There is no prompt to go back to yet.');
    return undefined;
  }

  const options = prompts.map((prompt) => ({
    value: String(prompt.seq),
    label: oneLine(prompt.title, MAX_TITLE_WIDTH),
    hint: describePrompt(prompt, Date.now()),
  }));
  const answer = await display.ask({ title: 'Go back to before which prompt? Type to narrow the list.', options });
  return prompts.find(({ seq }) => String(seq) === answer);
}

function sectionLines({ kind, text, files = [] }: PlanSection): Line[] {
  const style = SECTION_STYLES[kind];
  const lines = files.map((file) => ({ text: file, style }));
  return [{ text, style }, ...indent(kind === 'error' ? lines : fold(lines, MAX_FILES))];
}

async function askWhatGoesBack(display: Display, plan: RestorePlan): Promise<Omit<RewindChoice, 'prompt'> | undefined> {
  const targets = possibleTargets(plan);
  const options = targets.map((value) => ({ value, label: TARGET_NAMES[value], hint: TARGET_HINTS[value] }));
  const answer = await display.ask({ title: 'What goes back? Esc changes nothing.', options });
  const target = targets.find((one) => one === answer);
  if (!target) return undefined;
  if (target === 'conversation' || plan.overlapping.length === 0) return { target };

  const agreement = await display.ask({
    title: `Discard the edits from outside in ${counted(plan.overlapping.length, 'file')}?`,
    options: [{ value: 'no' }, { value: 'yes', hint: 'The log keeps what is replaced' }],
  });
  return agreement === 'yes' ? { target, discard: plan.overlapping } : undefined;
}
