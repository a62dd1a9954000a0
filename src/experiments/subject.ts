import type { Plan } from '../codecs/codec.js';
import type { RequestPart } from '../codecs/request-parts.js';
import type { Body } from '../core/request/body-builder.js';
import type { StepSetup } from '../core/turn/step-setup.js';
import type { Edit, Stored } from '../events/vocabulary.js';
import type { ModelChoice, ModelChooser } from './model-choice.js';

/** The bytes of one probe. */
export interface ProbeBody {
  body: Body;
  /** How the log keeps a body that it cannot rebuild from events. */
  stored?: Stored;
}

/** A past request as something to experiment on. There is one kind for each way in which a log knows a body. */
export interface Subject {
  parts: RequestPart[];
  /** The tools in the body that the model's server would run. No probe has them. */
  serverTools: string[];
  /** Chooses the provider and the key, and the header that the probes are logged with. It sends nothing. */
  setUp(chooser: ModelChooser, choice: ModelChoice): StepSetup;
  /** Makes the body of a probe. `plan` has that header, and the edits are already applied to it. */
  encode(plan: Plan, edits: Edit[]): Promise<ProbeBody>;
}
