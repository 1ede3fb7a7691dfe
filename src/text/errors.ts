export type ErrorCode =
  | 'USAGE'
  | 'NO_DATABASE'
  | 'NOT_A_RECORDING'
  | 'NEWER_FORMAT'
  | 'UNREADABLE'
  | 'LOCKED'
  | 'NO_SQLITE'
  | 'NO_RUN'
  | 'NO_SESSION'
  | 'AMBIGUOUS_RUN'
  | 'ASSERTION_FAILED'
  | 'CANNOT_TELL'
  | 'TASK_FAILED'
  | 'TASKS_OPEN'
  | 'CANNOT_LISTEN'
  | AgentErrorCode;

/** The ways in which running an agent can fail. */
export type AgentErrorCode =
  | 'COMMAND_NOT_FOUND'
  | 'UNSET_VARIABLE'
  | 'AUTH_REQUIRED'
  | 'NOT_OFFERED'
  | 'AGENT_ERROR'
  | 'AGENT_CRASHED'
  | 'SCRIPT_FAILED'
  | 'TIMEOUT'
  | 'ABORTED';

/** Every error that this package raises on purpose. The message is meant for people, the code for programs. */
export class TapsError extends Error {
  override readonly name: string = 'TapsError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** The recording shows that an expectation does not hold. */
export class AssertionFailedError extends TapsError {
  override readonly name = 'AssertionFailedError';

  constructor(message: string) {
    super('ASSERTION_FAILED', message);
  }
}

/** The recording lacks the evidence to decide either way. */
export class CannotTellError extends TapsError {
  override readonly name = 'CannotTellError';

  constructor(message: string) {
    super('CANNOT_TELL', message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or SQLite error, or an empty string. */
export function codeOf(error: unknown): string {
  return typeof error === 'object' && error !== null && 'code' in error ? String(error.code) : '';
}

const READ_PROBLEMS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
};

export function whyUnreadable(error: unknown): string {
  return READ_PROBLEMS[codeOf(error)] ?? messageOf(error);
}

/** Runs an action and gives its result, or undefined if it throws for whatever reason. */
export function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
