import { useState } from 'react';
import { REASONING } from '../../../src/codecs/edit-text.js';
import type { RequestPart } from '../../../src/codecs/request-parts.js';
import { counted } from '../../../src/events/texts.js';
import type { Answer, Edit } from '../../../src/events/vocabulary.js';
import type { Question } from '../../../src/frontends/open-sessions/experiments/plan.js';
import type { Choices } from '../../../src/frontends/preferences/preferences.js';
import type { RequestView } from '../../../src/frontends/server/request-view.js';
import { toAnswer } from '../../../src/projections/questions/experiment.js';
import { Tabs } from '../../components/controls.js';
import { Loaded } from '../../components/feedback.js';
import type { LiveSession } from '../../data/use-live-session.js';
import { useResource } from '../../data/use-resource.js';
import { OriginalAnswer } from '../answers.js';
import { Checkbox, NumberField } from '../fields.js';
import { Heading } from '../heading.js';
import { BehaviourFields, toBehaviour, toQuestion } from './behaviour-fields.js';
import type { Draft } from './draft.js';
import { Launch } from './launch.js';
import { PartList } from './part-list.js';

const NAMES = { whatif: 'What if', bisect: 'Find the cause' };
const USUAL_SAMPLES = 5;

interface SetupProps {
  session: LiveSession;
  kind: Question['kind'];
  n: string;
}

/** The form for a new experiment on request `n`. */
export function Setup(props: SetupProps) {
  const { session, kind, n } = props;
  const requestPath = `${session.apiPath}/requests/${encodeURIComponent(n)}`;
  const parts = useResource<RequestPart[]>(`${requestPath}/parts`);
  const request = useResource<RequestView>(`${requestPath}?pieces=0`);
  const tabs = Object.entries(NAMES).map(([view, name]) => ({
    name,
    href: `${session.href}/${view}/${n}`,
    isCurrent: view === kind,
  }));

  return (
    <div className="page experiments">
      <div className="title">
        <Heading>Experiment on request {n}</Heading>
        <Tabs label="Kind of experiment" tabs={tabs} />
      </div>
      <Loaded from={parts}>
        {(loadedParts) => (
          <Loaded from={request}>
            {({ outcome }) => {
              const original = outcome?.type === 'assistant/message' ? toAnswer(outcome.data.content) : null;
              return <Form {...props} requestPath={requestPath} original={original} parts={loadedParts} />;
            }}
          </Loaded>
        )}
      </Loaded>
    </div>
  );
}

interface FormProps extends SetupProps {
  requestPath: string;
  parts: RequestPart[];
  original: Answer | null;
}

function Form({ session, kind, n, requestPath, parts, original }: FormProps) {
  const choices = useResource<Choices>('/choices').value;
  const [draft] = useState<Draft | null>(history.state);
  const whatIf = draft?.question?.kind === 'whatif' ? draft.question : undefined;
  const [edits, setEdits] = useState(whatIf?.edits ?? []);
  const [samples, setSamples] = useState(String(whatIf?.samples ?? USUAL_SAMPLES));
  const [behaviour, setBehaviour] = useState(toBehaviour(draft?.question));

  const question = kind === 'whatif' ? { kind, edits, samples: Number(samples) } : toQuestion(behaviour);
  const launch = { session, requestPath, question, choices, initialModel: draft?.model };
  return (
    <div className="setup">
      <div className="subject">
        <OriginalAnswer answer={original} href={`${session.href}/request/${n}`} />
        {kind === 'whatif' ? (
          <PartList parts={parts} edits={edits} onChange={setEdits} />
        ) : (
          <BehaviourFields
            behaviour={behaviour}
            original={original}
            choices={choices}
            onChange={(change) => setBehaviour({ ...behaviour, ...change })}
          />
        )}
        {kind === 'whatif' && (
          <button type="button" className="primary to-launch" onClick={showLaunch}>
            Model and budget ↓
          </button>
        )}
      </div>
      <Launch {...launch}>
        {kind === 'whatif' && (
          <>
            <ChangeSummary edits={edits} onChange={setEdits} />
            <NumberField label="Answers" value={samples} onChange={setSamples} />
          </>
        )}
      </Launch>
    </div>
  );
}

/** On a narrow screen the launch panel lies below all the parts. */
const showLaunch = () => document.querySelector('.launch')?.scrollIntoView();

function ChangeSummary({ edits, onChange }: { edits: Edit[]; onChange(edits: Edit[]): void }) {
  const ofParts = edits.filter(({ part }) => part !== REASONING);
  const count = new Set(ofParts.map(({ part }) => part)).size;
  return (
    <>
      <h3>{count === 0 ? 'No part changed' : `${counted(count, 'part')} changed`}</h3>
      <Checkbox
        checked={ofParts.length === edits.length}
        onChange={(isKept) => onChange(isKept ? ofParts : [...ofParts, { part: REASONING }])}
      >
        Keep the model’s earlier reasoning
      </Checkbox>
    </>
  );
}
