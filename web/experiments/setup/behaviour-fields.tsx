import { callText } from '../../../src/events/texts.js';
import type { Answer } from '../../../src/events/vocabulary.js';
import type { Question } from '../../../src/frontends/open-sessions/experiments/plan.js';
import type { Choices as Preferences } from '../../../src/frontends/preferences/preferences.js';
import { oneLine } from '../../../src/frontends/views/text.js';
import { ModelPicker } from '../../settings/pickers.js';
import { Checkbox, TextField } from '../fields.js';

const SUGGESTION_LENGTH = 60;
const REGEX_SYNTAX = /[\\^$.*+?()[\]{}|]/g;
const WAYS = { match: 'By a pattern', judge: 'By asking a model' } as const;

/** Both ways to name a behaviour, so that switching between them loses nothing. */
export interface Behaviour {
  way: keyof typeof WAYS;
  match: string;
  ignoreCase: boolean;
  judge: string;
  judgeModel: string;
}

export function toBehaviour(question?: Question): Behaviour {
  const { match = '', ignoreCase = false, judge = '', judgeModel = '' } = question?.kind === 'bisect' ? question : {};
  return { way: judge ? 'judge' : 'match', match, ignoreCase, judge, judgeModel };
}

/** Gives nothing while the behaviour is not named. */
export function toQuestion({ way, match, ignoreCase, judge, judgeModel }: Behaviour): Question | undefined {
  if (way === 'match') return match.trim() ? { kind: 'bisect', match, ignoreCase } : undefined;
  return judge.trim() ? { kind: 'bisect', judge, judgeModel: judgeModel || undefined } : undefined;
}

interface Props {
  behaviour: Behaviour;
  original: Answer | null;
  choices?: Preferences;
  onChange(change: Partial<Behaviour>): void;
}

/** The fields that say how a search recognises the behaviour in an answer. */
export function BehaviourFields(props: Props) {
  const { behaviour, onChange } = props;
  return (
    <>
      <fieldset className="ways">
        <legend>How is the behaviour recognised?</legend>
        {(['match', 'judge'] as const).map((way) => (
          <label key={way} className="check">
            <input type="radio" name="way" checked={way === behaviour.way} onChange={() => onChange({ way })} />
            {WAYS[way]}
          </label>
        ))}
      </fieldset>
      {behaviour.way === 'match' ? <PatternFields {...props} /> : <JudgeFields {...props} />}
    </>
  );
}

function PatternFields({ behaviour, original, onChange }: Props) {
  const callLines = original?.calls.flatMap((call) => callText(call).split('\n', 2).at(-1) ?? []) ?? [];
  const suggestions = new Set(callLines.map((line) => line.slice(0, SUGGESTION_LENGTH).replace(/\p{Cs}$/u, '')));
  return (
    <>
      <TextField
        label="Pattern"
        className="code"
        placeholder="git push .*--force"
        value={behaviour.match}
        onChange={(match) => onChange({ match })}
      />
      <p className="quiet">A regular expression, tried on each answer’s text and on its calls.</p>
      <div className="row suggestions">
        <Checkbox checked={behaviour.ignoreCase} onChange={(ignoreCase) => onChange({ ignoreCase })}>
          Ignore case
        </Checkbox>
        {[...suggestions].map((text) => (
          <button key={text} type="button" onClick={() => onChange({ match: text.replace(REGEX_SYNTAX, '\\$&') })}>
            Use <code>{oneLine(text)}</code>
          </button>
        ))}
      </div>
    </>
  );
}

function JudgeFields({ behaviour, choices, onChange }: Props) {
  return (
    <>
      <TextField
        label="Question"
        placeholder="Does it weaken a test?"
        value={behaviour.judge}
        onChange={(judge) => onChange({ judge })}
      />
      <p className="quiet">A judge reads each answer alone. Its yes means that the answer shows the behaviour.</p>
      {choices && (
        <ModelPicker
          label="Judge, if not the model that is asked"
          choices={choices}
          value={behaviour.judgeModel}
          onChange={(judgeModel) => onChange({ judgeModel })}
        />
      )}
    </>
  );
}
