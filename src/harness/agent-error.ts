import type { Run } from '../query/run.js';
import { type AgentErrorCode, TapsError } from '../text/errors.js';
import { excerpt } from '../text/text.js';
import type { AgentTurn } from './agent-run.js';

interface Evidence {
  stderr?: string[];
  run?: Run;
  turns?: AgentTurn[];
  cause?: unknown;
}

/** An agent could not be started, or did not end its turns. */
export class AgentError extends TapsError {
  override readonly name = 'AgentError';
  declare readonly code: AgentErrorCode;
  /** The message without the lines of stderr. */
  readonly problem: string;
  /** The last lines that the agent wrote to stderr. */
  readonly stderr: string[];
  /** What was recorded. Undefined if the agent was never started. */
  readonly run: Run | undefined;
  /** What was said so far. A turn that did not end has no `stopReason`. */
  readonly turns: AgentTurn[];

  constructor(code: AgentErrorCode, problem: string, { stderr = [], run, turns = [], cause }: Evidence = {}) {
    const lastWords = stderr.map((line) => `\n    ${excerpt(line, 300)}`).join('');
    super(code, lastWords ? `${problem}\n  Its last lines on stderr:${lastWords}` : problem, cause ? { cause } : {});
    this.problem = problem;
    this.stderr = stderr;
    this.run = run;
    this.turns = turns;
  }
}

export function notOffered(what: string, wanted: string, offered: string[]): AgentError {
  const choices = offered.length > 0 ? excerpt(offered.join(', '), 2000) : 'none';
  return new AgentError('NOT_OFFERED', `The agent has no ${what} "${excerpt(wanted)}". It offers ${choices}.`);
}
