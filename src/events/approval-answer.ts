/**
 * The user's answer to an approval. `always` is `session`, and also saves the rule to the user's config. `registries`
 * and `registries-always` are only for a host: they are `session` and `always` for all the usual package registries.
 */
export type ApprovalAnswer = 'once' | 'session' | 'always' | 'registries' | 'registries-always' | 'refuse';

/** A refusal that says why. The model is told the reason. */
export interface ExplainedRefusal {
  answer: 'refuse';
  reason: string;
}

/** What a call is about to do to a text file. */
export interface ProposedChange {
  /** The path as the call names it. */
  path: string;
  /** This is null if there is no such file yet. */
  before: string | null;
  after: string;
}
