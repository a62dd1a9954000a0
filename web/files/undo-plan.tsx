import { type FormEvent, useState } from 'react';
import { useLocation } from 'wouter';
import { counted } from '../../src/events/texts.js';
import type { RewindChoice, RewindResult } from '../../src/frontends/open-sessions/rewinds.js';
import {
  describePlan,
  describeReturn,
  possibleTargets,
  type RestorePlan,
  TARGET_HINTS,
  TARGET_NAMES,
  type Target,
} from '../../src/frontends/views/files/going-back.js';
import { putBack } from '../chat/box/unsent.js';
import { ErrorMessage } from '../components/feedback.js';
import { post } from '../data/api.js';
import { useAction } from '../data/use-action.js';
import type { LiveSession } from '../data/use-live-session.js';
import { useResource } from '../data/use-resource.js';
import { Choices } from './choices.js';
import { FileList } from './file-list.js';

type Decision = Omit<RewindChoice, 'prompt'>;

const postWithoutBody = <T,>(path: string) => post<T>(path);

interface UndoPlanProps {
  session: LiveSession;
  prompt: number;
  onLeave(): void;
}

/** Shows what going back to before a prompt would do, and goes back once the user has decided. */
export function UndoPlan({ session: { apiPath }, prompt, onLeave }: UndoPlanProps) {
  const [, navigate] = useLocation();
  const action = useAction();
  const plan = useResource<RestorePlan>(`${apiPath}/rewind/${prompt}/plan`, undefined, postWithoutBody);

  async function goBack(decision: Decision): Promise<void> {
    const result = await post<RewindResult>(`${apiPath}/rewind/${prompt}`, decision).catch((error) => {
      // The files may no longer be as the plan says.
      plan.reload();
      throw error;
    });
    if (decision.target === 'files') return onLeave();

    putBack(result.session, { text: result.prompt, images: [] });
    navigate(`/s/${result.session}`, { state: { news: describeReturn(decision.target, result.restoredFiles) } });
  }

  if (plan.error) return <ErrorMessage text={plan.error} />;
  if (!plan.value) return <p className="quiet">Looking at the files…</p>;
  return (
    <>
      <section className="plan" aria-label="What would happen" aria-live="polite">
        {describePlan(plan.value).map((section) => (
          <FileList key={section.text} {...section} />
        ))}
      </section>
      <ErrorMessage text={action.error} />
      <DecisionForm
        // What the user has agreed to holds only for the conflicts that were shown then.
        key={JSON.stringify(plan.value.overlapping)}
        plan={plan.value}
        onCancel={onLeave}
        isPending={action.isPending}
        onDecide={(decision) => action.run(() => goBack(decision))}
      />
    </>
  );
}

interface DecisionProps {
  plan: RestorePlan;
  onCancel(): void;
  isPending: boolean;
  onDecide(decision: Decision): void;
}

function DecisionForm({ plan, onCancel, isPending, onDecide }: DecisionProps) {
  const [picked, setPicked] = useState<Target>();
  const [hasAgreed, setAgreed] = useState(false);
  const targets = possibleTargets(plan);
  const target = targets.find((one) => one === picked) ?? targets[0];
  const options = targets.map((value) => ({ value, name: TARGET_NAMES[value], hint: TARGET_HINTS[value] }));
  const discard = target === 'conversation' ? [] : plan.overlapping;

  function onSubmit(event: FormEvent): void {
    event.preventDefault();
    onDecide({ target, discard });
  }

  return (
    <form onSubmit={onSubmit}>
      <Choices legend="What goes back" options={options} value={target} onChange={setPicked} />
      {discard.length > 0 && (
        <label className="agreement">
          <input type="checkbox" checked={hasAgreed} onChange={() => setAgreed(!hasAgreed)} />
          Discard the edits from outside in {counted(discard.length, 'file')}. The log keeps what is replaced.
        </label>
      )}
      <div className="row">
        <button type="submit" className="primary" disabled={isPending || (discard.length > 0 && !hasAgreed)}>
          Go back
        </button>
        <button type="button" onClick={onCancel}>
          Cancel
        </button>
      </div>
    </form>
  );
}
