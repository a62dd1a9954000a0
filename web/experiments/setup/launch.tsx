import { type ReactNode, useState } from 'react';
import { useLocation } from 'wouter';
import type { Question } from '../../../src/frontends/open-sessions/experiments/plan.js';
import type { Choices } from '../../../src/frontends/preferences/preferences.js';
import { ErrorMessage } from '../../components/feedback.js';
import { post } from '../../data/api.js';
import { useAction } from '../../data/use-action.js';
import type { LiveSession } from '../../data/use-live-session.js';
import { ModelPicker } from '../../settings/pickers.js';
import { MainButton, NO_TERMS, readTerms, TermsFields } from '../fields.js';
import { useSavedDraft } from './draft.js';
import { EstimateBox, useForecast } from './forecast.js';

/** A search is priced before its behaviour is named, since any pattern costs the same. */
const ANY_SEARCH: Question = { kind: 'bisect', match: '^' };

interface LaunchProps {
  session: LiveSession;
  requestPath: string;
  /** It is missing while a search has no behaviour yet. */
  question?: Question;
  choices?: Choices;
  initialModel?: string;
  /** More fields, which come first. */
  children?: ReactNode;
}

/** The model, the budget, the estimate and the button that starts an experiment. */
export function Launch({ session, requestPath, question, choices, initialModel, children }: LaunchProps) {
  const [, navigate] = useLocation();
  const [model, setModel] = useState(initialModel);
  const [terms, setTerms] = useState(NO_TERMS);
  const action = useAction();

  const plan = { question: question ?? ANY_SEARCH, model, ...readTerms(terms) };
  const forecast = useForecast(requestPath, plan);
  useSavedDraft(question, model);
  const isSearch = plan.question.kind === 'bisect';
  const isPriced = forecast.isCurrent && forecast.value !== undefined;

  async function start(): Promise<void> {
    const started = await post<{ session: string }>(`${requestPath}/experiments`, plan);
    navigate(`${session.href}/experiments/${started.session}`);
  }

  /** An address belongs to its provider. Carried over, it would be sent another provider's key. */
  function changeModel(chosen: string): void {
    const provider = (model ?? forecast.value?.estimate.model)?.split('/')[0];
    if (provider && !chosen.startsWith(`${provider}/`)) setTerms({ ...terms, baseUrl: '' });
    setModel(chosen);
  }

  return (
    <aside className="launch" aria-label="Model and budget">
      {children}
      {choices && (
        <ModelPicker choices={choices} value={model ?? forecast.value?.estimate.model ?? ''} onChange={changeModel} />
      )}
      <TermsFields terms={terms} limits={{ maxRequests: forecast.value?.maxRequests }} onChange={setTerms} />
      <EstimateBox forecast={forecast} plan={plan} />
      {forecast.value?.isInOriginal === false && (
        <p className="note">The pattern does not match the original answer. Is this the right request?</p>
      )}
      <ErrorMessage text={action.error} />
      <MainButton isReady={isPriced && question !== undefined && !action.isPending} onClick={() => action.run(start)}>
        {isSearch ? 'Start the search' : 'Get the answers'}
      </MainButton>
      <p className="quiet">No tool runs, and the session stays as it is.</p>
    </aside>
  );
}
