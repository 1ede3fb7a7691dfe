import type { Run } from '../query/run.js';

export interface AgentTurn {
  prompt: string;
  /** The text of the agent's messages. */
  answer: string;
  stopReason: string | null;
}

/** The run of an agent whose turns have all ended. */
export interface AgentRun extends Run {
  readonly sessionId: string;
  /** The run has one turn for each prompt. */
  readonly turns: AgentTurn[];
  /** The answer to the last prompt. */
  readonly answer: string;
  readonly workspace: string;
  /** Deletes the workspace and the database, if they are temporary. Until then they stay, to be looked into. */
  readonly remove: () => void;
}
