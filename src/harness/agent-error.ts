import type { RequestError } from '@agentclientprotocol/sdk';
import { describeError } from '../model/error-words.js';
import { type Ending, lacksProgram } from '../os/supervised.js';
import { ERROR } from '../protocol/error-codes.js';
import type { Run } from '../query/run.js';
import { type AgentErrorCode, messageOf, TapsError } from '../text/errors.js';
import { excerpt } from '../text/text.js';
import type { AgentTurn } from './agent-run.js';

interface Evidence {
  stderr?: string[];
  run?: Run;
  turns?: AgentTurn[];
  cause?: unknown;
  /** The problem names its cause, so the message leaves out the lines of stderr. */
  isExplained?: boolean;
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

  /** The message names the cause, and so leaves out the lines of stderr. */
  readonly isExplained: boolean;

  constructor(code: AgentErrorCode, problem: string, evidence: Evidence = {}) {
    const { stderr = [], run, turns = [], cause, isExplained = false } = evidence;
    const lastWords = (isExplained ? [] : stderr).map((line) => `\n    ${excerpt(line, 300)}`).join('');
    super(code, lastWords ? `${problem}\n  Its last lines on stderr:${lastWords}` : problem, cause ? { cause } : {});
    this.problem = problem;
    this.isExplained = isExplained;
    this.stderr = stderr;
    this.run = run;
    this.turns = turns;
  }
}

export function notOffered(what: string, wanted: string, offered: string[]): AgentError {
  const choices = offered.length > 0 ? excerpt(offered.join(', '), 2000) : 'none';
  return new AgentError('NOT_OFFERED', `The agent has no ${what} "${excerpt(wanted)}". It offers ${choices}.`);
}

export function during(activity: string): string {
  return activity ? ` during ${activity}` : '';
}

/** The agent answered a request with an error. */
export function describeRefusal(error: RequestError, activity: string, authMethods: { id: string }[]): AgentError {
  const said = excerpt(describeError({ code: error.code, message: error.message, data: error.data }), 1000);
  if (error.code !== ERROR.authRequired && activity !== 'sign-in')
    return new AgentError('AGENT_ERROR', `The agent failed${during(activity)}: ${said}`, { cause: error });
  const ids = excerpt(authMethods.map(({ id }) => id).join(', '), 500);
  const advice = `Name the variable with its key in its environment${ids && `, or choose an auth method: ${ids}`}.`;
  return new AgentError('AUTH_REQUIRED', `The agent needs sign-in: ${said}\n  ${advice}`, { cause: error });
}

/** The agent can no longer be spoken to. With no `ending`, its process is still there. */
export function describeEnding(ending: Ending | undefined, activity: string, cause: unknown): AgentError {
  if (!ending && cause instanceof Error) {
    const problem = `The connection to the agent broke${during(activity)}: ${excerpt(messageOf(cause), 500)}`;
    return new AgentError('AGENT_CRASHED', problem, { cause });
  }
  if (!ending) return new AgentError('AGENT_CRASHED', `The agent closed its output${during(activity)}.`);
  const { exitCode, signal } = ending;
  if (activity === 'initialize' && lacksProgram(ending))
    return new AgentError(
      'COMMAND_NOT_FOUND',
      `Cannot start the agent: a program that it needs is missing (exit ${exitCode}).`,
    );
  const how = signal ? `was ended by ${signal}` : `exited with code ${exitCode}`;
  return new AgentError('AGENT_CRASHED', `The agent ${how}${during(activity)}.`);
}
