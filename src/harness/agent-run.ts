import { Run } from '../query/run.js';

export interface AgentTurn {
  prompt: string;
  /** The text of the agent's messages. */
  answer: string;
  stopReason: string | null;
}

interface Details {
  sessionId: string;
  turns: AgentTurn[];
  workspace: string;
  remove(): void;
}

/** The run of an agent whose turns have all ended. */
export class AgentRun extends Run {
  readonly sessionId: string;
  /** One for each prompt. */
  readonly turns: AgentTurn[];
  /** The answer to the last prompt. */
  readonly answer: string;
  readonly workspace: string;
  /** Deletes the workspace and the database, if they are temporary. Until then they stay, to be looked into. */
  readonly remove: () => void;

  constructor({ db, name }: Run, { sessionId, turns, workspace, remove }: Details) {
    super({ path: db, name, guessed: false });
    this.sessionId = sessionId;
    this.turns = turns;
    this.answer = turns.at(-1)?.answer ?? '';
    this.workspace = workspace;
    this.remove = remove;
  }
}
