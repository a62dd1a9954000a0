/** The kinds of expected failure. Scripts branch on them, so none may be renamed. */
export type ErrorCode =
  | 'usage'
  | 'config'
  | 'missing_key'
  | 'auth'
  | 'plugin'
  | 'ambiguous_session'
  | 'not_found'
  | 'already_answered'
  | 'sandbox_unavailable'
  | 'world_unavailable'
  | 'foreign_store'
  | 'newer_format'
  | 'store_unavailable'
  | 'store_failed'
  | 'damaged_log'
  | 'bad_export'
  | 'invariant'
  | 'session_in_use'
  | 'lease_lost'
  | 'closed'
  | 'max_steps'
  | 'max_depth'
  | 'max_agents'
  | 'max_cost'
  | 'max_requests'
  | 'request_failed'
  | 'UNSUPPORTED_CAPABILITY'
  | 'context_overflow'
  | 'empty_reply'
  | 'missing_call'
  | 'output_limit'
  | 'output_schema'
  | 'call_as_text'
  | 'loop'
  | 'cancelled'
  | 'unavailable';

/** An expected failure. Programs branch on `code`; `message` is one line for people. */
export class VerbatimError extends Error {
  override readonly name = 'VerbatimError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/**
 * Whether a thrown value is an expected failure of the given kind. It goes by the code alone, because the command, the
 * terminal UI and the library that plugins import each have their own copy of the class.
 */
export const hasErrorCode = (error: unknown, code: ErrorCode): error is VerbatimError => systemCode(error) === code;

/** The message of any thrown value. */
export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Any thrown value in the form that events and JSON output carry. */
export const toProblem = (error: unknown): { code: string; message: string } => ({
  code: error instanceof VerbatimError ? error.code : 'internal',
  message: messageOf(error),
});

/** The `code` of a system error, such as `ENOENT`. */
export const systemCode = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error ? String(error.code) : undefined;

/** A schema's complaints on one line, each after the path of its field. */
export function describeIssues(issues: readonly { path: PropertyKey[]; message: string }[]): string {
  const complaints = issues.map(({ path, message }) => {
    const field = path.map(String).join('.');
    return path.length > 0 ? `${field}: ${message}` : message;
  });
  return complaints.join('; ');
}
