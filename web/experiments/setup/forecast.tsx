import { useEffect, useState } from 'react';
import { messageOf } from '../../../src/events/errors.js';
import { counted } from '../../../src/events/texts.js';
import type { Plan } from '../../../src/frontends/open-sessions/experiments/plan.js';
import type { Forecast } from '../../../src/frontends/open-sessions/experiments/runs.js';
import { dollars } from '../../../src/frontends/views/describe.js';
import { formatCount } from '../../../src/frontends/views/layout.js';
import {
  describeEstimate,
  describeServerTools,
  introduceSearch,
} from '../../../src/frontends/views/reports/experiments.js';
import { ErrorMessage } from '../../components/feedback.js';
import { post } from '../../data/api.js';

const TYPING_PAUSE_MS = 350;

interface ForecastState {
  value?: Forecast;
  error?: string;
  /** False while the value or the error is still that of an earlier plan. */
  isCurrent: boolean;
}

/** Has the server check and price a plan, whenever the user has stopped changing it. */
export function useForecast(requestPath: string, plan: Plan): ForecastState {
  const json = JSON.stringify(plan);
  const [state, setState] = useState<{ json?: string; value?: Forecast; error?: string }>({});

  useEffect(() => {
    let isWanted = true;
    const timer = setTimeout(async () => {
      const outcome = await post<Forecast>(`${requestPath}/forecast`, JSON.parse(json)).then(
        (value) => ({ value }),
        (error) => ({ error: messageOf(error) }),
      );
      if (isWanted) setState({ json, ...outcome });
    }, TYPING_PAUSE_MS);

    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [requestPath, json]);

  return { value: state.value, error: state.error, isCurrent: state.json === json };
}

/** Shows what a plan is expected to cost, and where it is sent. */
export function EstimateBox({ forecast, plan }: { forecast: ForecastState; plan: Plan }) {
  const { value, error, isCurrent } = forecast;
  return (
    <section className="estimate" aria-label="Estimate" aria-live="polite" aria-busy={!isCurrent}>
      <ErrorMessage text={error} />
      {value && <EstimateText estimate={value.estimate} plan={plan} />}
      {!value && !error && <p className="quiet">Working out the cost…</p>}
    </section>
  );
}

function EstimateText({ estimate, plan }: Pick<Forecast, 'estimate'> & { plan: Plan }) {
  const { usd, uncachedUsd, requests, inputTokens, baseUrl, judge, serverTools } = estimate;
  const size = `${counted(requests, 'request')} of about ${formatCount(inputTokens)} tokens`;
  return (
    <>
      <strong>{usd === null ? 'Price unknown' : `About ${dollars(usd)}`}</strong>
      {uncachedUsd !== null && uncachedUsd > (usd ?? 0) && <p>or {dollars(uncachedUsd)} with no cache hits</p>}
      <p>{plan.question.kind === 'bisect' ? `${introduceSearch(estimate, plan.maxRequests)} ${size}.` : `${size}.`}</p>
      {serverTools && <p>{describeServerTools(serverTools)}</p>}
      <p>
        Sent to <code>{baseUrl}</code>
      </p>
      {judge && (
        <p>
          The judge adds up to {describeEstimate(judge)} Sent to <code>{judge.baseUrl}</code>
        </p>
      )}
    </>
  );
}
