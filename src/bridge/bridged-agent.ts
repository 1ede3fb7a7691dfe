import { EventEmitter } from 'node:events';
import pLimit from 'p-limit';
import type { AgentClient } from '../harness/agent-client.js';
import { until } from '../os/waits.js';
import { messageOf, TapsError } from '../text/errors.js';
import { Approvals, type PendingApproval } from './approvals.js';
import { type AgentResponse, type ReadOptions, ResponseReader } from './response-reader.js';

/** How long an agent has to stop a turn that is interrupted. */
const INTERRUPT_MS = 10_000;

export type ApprovalMode = 'auto' | 'manual';

export interface AgentState {
  connectionId: string;
  agent: string;
  status: 'starting' | 'idle' | 'working' | 'awaiting_approval' | 'error' | 'dead';
  cwd: string;
  sessionId: string | null;
  toolApprovalMode: ApprovalMode;
  stopReason: string | null;
  error: string | null;
  pendingApprovals: PendingApproval[];
}

type Identity = Pick<AgentState, 'connectionId' | 'agent' | 'toolApprovalMode'>;

/** One agent that the bridge's client drives. */
export class BridgedAgent {
  readonly approvals: Approvals;
  readonly #identity: Identity;
  readonly #client: AgentClient;
  readonly #reader = new ResponseReader();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  readonly #queue = pLimit(1);
  #turn: Promise<void> | undefined;
  #started = false;
  #last: Pick<AgentState, 'stopReason' | 'error'> = { stopReason: null, error: null };

  constructor(identity: Identity, connect: (approvals: Approvals) => AgentClient) {
    this.#identity = identity;
    this.approvals = new Approvals(() => this.#changes.emit('change'));
    this.#client = connect(this.approvals);
    this.#client.gone.addEventListener('abort', () => {
      this.#changes.emit('change');
      // What a dead agent had started must not stay until its connection is closed.
      void this.#client.close();
    });
  }

  state(): AgentState {
    const { gone, workspace, sessionId } = this.#client;
    return {
      ...this.#identity,
      status: this.#status(),
      cwd: workspace,
      sessionId: sessionId || null,
      stopReason: this.#last.stopReason,
      error: gone.aborted ? this.#explain(gone.reason) : this.#last.error,
      pendingApprovals: this.approvals.list(),
    };
  }

  read(options: ReadOptions): AgentState & AgentResponse {
    const { transcript, sessionId } = this.#client;
    return { ...this.state(), ...this.#reader.read(transcript.session(sessionId), options) };
  }

  start(): Promise<void> {
    return this.#inOrder(async () => {
      await this.#client.start();
      this.#started = true;
    });
  }

  /** Resolves once the prompt is on its way. */
  send(
    prompt: string,
    { interrupt, preserveHistory }: { interrupt: boolean; preserveHistory: boolean },
  ): Promise<void> {
    return this.#inOrder(async () => {
      if (this.#turn && !interrupt)
        throw new TapsError('USAGE', 'The agent is still working. Wait with read_response, or use mode "interrupt".');
      await this.#stopTurn();
      if (!preserveHistory) this.#reader.clear(this.#client.transcript.session(this.#client.sessionId));
      this.#last = { stopReason: null, error: null };
      const finish = (stopReason: string | null, error: string | null): void => {
        this.#last = { stopReason, error };
        this.#turn = undefined;
        this.#changes.emit('change');
      };
      this.#turn = this.#client.prompt(prompt).then(
        ({ stopReason }) => finish(stopReason, null),
        (error: unknown) => finish(null, this.#explain(error)),
      );
    });
  }

  reset(cwd: string | undefined): Promise<void> {
    return this.#inOrder(async () => {
      await this.#stopTurn();
      await this.#client.openSession(cwd ?? this.#client.workspace);
      this.#reader.clear(this.#client.transcript.session(this.#client.sessionId));
      this.#last = { stopReason: null, error: null };
    });
  }

  /** Waits until there is something for the client to do, or `ms` have passed. */
  async wait(ms: number, signal: AbortSignal): Promise<void> {
    await until(() => this.#status() !== 'working', this.#changes, ms, signal);
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  #status(): AgentState['status'] {
    if (this.#client.gone.aborted) return 'dead';
    if (this.approvals.list().length > 0) return 'awaiting_approval';
    if (!this.#started) return 'starting';
    if (this.#turn) return 'working';
    return this.#last.error ? 'error' : 'idle';
  }

  async #stopTurn(): Promise<void> {
    if (!(await this.#client.cancel(INTERRUPT_MS)))
      throw new TapsError('TIMEOUT', 'The agent did not stop its turn. Try again, or use close_connection.');
    await this.#turn;
  }

  /** Runs one action at a time, since an MCP client may send several requests at once. */
  #inOrder(action: () => Promise<void>): Promise<void> {
    return this.#queue(async () => {
      try {
        this.#client.gone.throwIfAborted();
        await action();
      } catch (error) {
        if (!this.#started || !this.#client.gone.aborted) throw this.#client.explain(error);
        throw new TapsError(
          'AGENT_CRASHED',
          `The agent is dead; start it again with initialize_client. ${this.#explain(error)}`,
        );
      }
    });
  }

  #explain(error: unknown): string {
    return messageOf(this.#client.explain(error));
  }
}
