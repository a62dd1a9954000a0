import { Link } from 'wouter';
import type { NoticeItem } from '../../src/frontends/views/chat/chat.js';
import { PLAN_APPROVAL } from '../../src/frontends/views/chat/plan.js';
import { escapeControls } from '../../src/frontends/views/text.js';
import { post } from '../data/api.js';
import type { Action } from '../data/use-action.js';
import { withPageAdvice } from './advice.js';
import { focusComposer } from './box/focus.js';
import { postMessage } from './box/send.js';

/** The message that was not answered is in the history already, so the model needs only to be asked to go on. */
const RETRY_MESSAGE = 'Try again.';
/** The failures that a provider's key or address may be to blame for. */
const MENDED_IN_SETTINGS = ['auth', 'missing_key', 'quota', 'unreachable'];

interface StepProps {
  apiPath: string;
  action: Action;
}

function say(apiPath: string, text: string): Promise<void> {
  return postMessage(`${apiPath}/input`, { text, images: [] }, () => ({ text }));
}

/** Shows why the last turn failed, and what the user can do about it. */
export function Failure({ item: { text, code = '' }, apiPath, action }: StepProps & { item: NoticeItem }) {
  function retry(): void {
    focusComposer();
    void action.run(() => say(apiPath, RETRY_MESSAGE));
  }

  return (
    <div className="problem failure">
      <p>{escapeControls(withPageAdvice(text))}</p>
      {MENDED_IN_SETTINGS.includes(code) && (
        <Link className="button" href="/settings">
          Open Settings
        </Link>
      )}
      <button type="button" disabled={action.isPending} onClick={retry}>
        Retry
      </button>
    </div>
  );
}

/** Offers to leave plan mode, and to have the plan carried out. */
export function PlanApproval({ apiPath, action }: StepProps) {
  async function approve(): Promise<void> {
    focusComposer();
    await post(`${apiPath}/configure`, { plan: false });
    await say(apiPath, PLAN_APPROVAL);
  }

  return (
    <section className="row plan-approval" aria-label="Plan">
      <button type="button" className="primary" disabled={action.isPending} onClick={() => action.run(approve)}>
        Approve the plan and go on
      </button>
      <span className="quiet">Or write what should change.</span>
    </section>
  );
}
