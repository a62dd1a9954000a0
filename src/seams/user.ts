import type { ApprovalAnswer, ExplainedRefusal, ProposedChange } from '../events/approval-answer.js';

/** An agent's request for the user's approval. */
export interface ApprovalRequest {
  session: string;
  /** The `seq` of the `approval/requested` event. */
  seq: number;
  /** The id of the call, if the request is about one. */
  call?: string;
  /** What would be done, in words for people. */
  title: string;
  /** What would be done, as an allow rule. The answer `session` also approves later requests with this very rule. */
  rule: string;
  /** The model's reason. */
  justification?: string;
  /** Where a waiting connection wants to go, if the request is about one. Its event is then `host/asked`. */
  host?: { name: string; port: number };
  /** The answers that the request takes, if they are more than `once`, `session` and `refuse`. `always` saves `rule`. */
  answers?: ApprovalAnswer[];
  /** What the call would do to a file, if its tool can tell. */
  change?: ProposedChange;
  /** Aborts when the answer is no longer wanted. */
  signal: AbortSignal;
}

/** A question that a tool asks the user. */
export interface Question {
  session: string;
  question: string;
  /** Answers to offer. */
  options?: string[];
  /** Aborts when the answer is no longer wanted. */
  signal: AbortSignal;
}

type Answer<T> = T | Promise<T>;

/** The person behind a tree of agents. Where a handler is missing, the model is told that nobody is there. */
export interface User {
  /** An answer that the request does not take is a refusal, and so is an exception. */
  onApproval?(request: ApprovalRequest): Answer<ApprovalAnswer | ExplainedRefusal>;
  /**
   * What else `onApproval` is asked about. Without `hosts`, a connection to an unknown host is refused at once.
   * Without `agents`, a tree that grows large only gives a warning.
   */
  askAbout?: ('hosts' | 'agents')[];
  onQuestion?(question: Question): Answer<string | undefined>;
}
