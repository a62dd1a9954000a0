import { useState } from 'react';
import { editsByPart, removesWhole } from '../../../src/codecs/edit-text.js';
import type { RequestPart } from '../../../src/codecs/request-parts.js';
import { counted } from '../../../src/events/texts.js';
import type { Edit } from '../../../src/events/vocabulary.js';
import type { ExperimentReport } from '../../../src/frontends/open-sessions/experiments/report.js';
import { describeCounts, describeStage } from '../../../src/frontends/views/reports/bisect.js';
import { escapeControls } from '../../../src/frontends/views/text.js';
import { ErrorMessage } from '../../components/feedback.js';
import { sourceTint } from '../../components/source.js';
import { post } from '../../data/api.js';
import { useAction } from '../../data/use-action.js';
import { MainButton, NO_TERMS, readTerms, TermsFields } from '../fields.js';
import { countAnswers } from '../status.js';

/** A map of more parts than this has no room for each. */
const MAX_MAPPED_PARTS = 400;

interface ControlsProps {
  report: ExperimentReport;
  parts?: RequestPart[];
  onChange(): void;
}

/** The progress of an unfinished experiment, with one button that stops it or lets it go on. */
export function RunControls({ report, parts, onChange }: ControlsProps) {
  const { session, status, problem, isImported, maxCost, maxRequests, progress } = report;
  const [terms, setTerms] = useState(NO_TERMS);
  const action = useAction();
  if (status === 'done' || (isImported && status === 'stopped')) return null;

  const isStopped = status === 'stopped';
  async function toggle(): Promise<void> {
    if (isStopped) await post(`/experiments/${session}/resume`, readTerms(terms));
    else await post(`/experiments/${session}/stop`);
    onChange();
  }

  return (
    <section className="run" aria-label="Progress">
      <Progress report={report} />
      {progress && parts && <RequestMap parts={parts} removed={progress.removed} />}
      {problem && <p className="note">{escapeControls(problem.message)}</p>}
      <ErrorMessage text={action.error} />
      <div className="run-buttons">
        {isStopped && <TermsFields terms={terms} limits={{ maxCost, maxRequests }} onChange={setTerms} />}
        {status !== 'elsewhere' && (
          <MainButton isReady={!action.isPending} onClick={() => action.run(toggle)}>
            {isStopped ? 'Go on' : 'Stop'}
          </MainButton>
        )}
      </div>
      {isStopped && <p className="quiet">No answer is paid for twice. The limits count the whole experiment.</p>}
    </section>
  );
}

function Progress({
  report: { question, answers, progress, sent, maxRequests, status },
}: {
  report: ExperimentReport;
}) {
  if (question?.kind === 'whatif') {
    const answered = countAnswers(answers);
    return (
      <Bar value={answered} max={question.samples} text={`${answered} of ${counted(question.samples, 'answer')}`} />
    );
  }

  const stage = progress ? describeStage(progress.stage, progress.found) : 'Searching';
  const budget = `${sent} of at most ${counted(maxRequests ?? sent, 'request')}`;
  return (
    <>
      <Bar value={sent} max={maxRequests ?? sent} text={status === 'stopped' ? budget : `${stage}: ${budget}`} />
      {progress && progress.baseline.samples > 0 && (
        <p className="quiet">With nothing taken out, the behaviour showed in {describeCounts(progress.baseline)}.</p>
      )}
      {progress?.isInOriginal === false && <p className="note">The original answer does not show this behaviour.</p>}
    </>
  );
}

function Bar({ value, max, text }: { value: number; max: number; text: string }) {
  return (
    <label className="progress">
      <b>{text}</b>
      <progress value={value} max={max} />
    </label>
  );
}

/** The parts in the order in which the model reads them. Those that the next probe takes out are pale. */
function RequestMap({ parts, removed }: { parts: RequestPart[]; removed: Edit[] }) {
  if (parts.length > MAX_MAPPED_PARTS) return null;

  const byPart = editsByPart(removed);
  function keptOf({ id }: RequestPart): string {
    const edits = byPart.get(id);
    if (!edits) return 'all';
    return removesWhole(edits) ? 'none' : 'some';
  }

  return (
    <figure className="request-map">
      <div aria-hidden>
        {parts.map((part) => (
          <i key={part.id} className={`tinted ${keptOf(part)}`} title={part.label} style={sourceTint(part.source)} />
        ))}
      </div>
      <figcaption className="quiet">
        This probe takes {byPart.size === 0 ? 'nothing' : 'text'} out of {byPart.size > 0 && `${byPart.size} of `}the
        request’s {counted(parts.length, 'part')}.
      </figcaption>
    </figure>
  );
}
