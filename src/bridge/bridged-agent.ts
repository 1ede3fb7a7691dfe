import { EventEmitter } from 'node:events';
import { resolve } from 'node:path';
import pLimit from 'p-limit';
import { AgentClient } from '../harness/agent-client.js';
import { existingFolder, planLaunch } from '../harness/launch.js';
import { callbackFor } from '../harness/permissions.js';
import { unlessAborted, until, within } from '../os/waits.js';
import { messageOf, TapsError } from '../text/errors.js';
import { excerpt, formatDuration } from '../text/text.js';
import { Approvals, type PendingApproval } from './approvals.js';
import { type AgentResponse, type ReadOptions, ResponseReader } from './response-reader.js';
import type { BridgeSettings } from './settings.js';

const START_MS = 120_000;
/** How long an agent has to stop a turn that is interrupted. */
const INTERRUPT_MS = 10_000;

/** Variables that choose what code runs, or where it is recorded. A client that set them could run any command. */
const RESERVED_VARIABLES = [
  /^(?:PATH|PATHEXT|COMSPEC|SHELL|ENV|BASH_ENV|NODE_(?:OPTIONS|PATH)|BUN_OPTIONS|PYTHON\w*|(?:LD|DYLD|TAPS)_\w+)$/i,
  // The presets start whichever program these name.
  /^(?:CLAUDE_CODE_(?:EXECUTABLE|SHELL\w*)|CODEX_PATH|OPENCODE_BIN_PATH|(?:GEMINI|QWEN)_(?:SANDBOX\w*|\w+_COMMAND))$/i,
  /^(?:GOOSE_(?:SHELL|SEARCH_PATHS)|KIMI_SHELL_PATH|(?:CLAUDE_CODE|CODEX|CURSOR_AGENT)_COMMAND)$/i,
];

/** How the client tells its agents apart. */
interface Identity {
  connectionId: string;
  agent: string;
  toolApprovalMode: 'auto' | 'manual';
}

interface StartRequest extends Identity {
  cwd?: string;
  env?: Record<string, string>;
  authMethodId?: string;
  extraArgs?: string[];
}

interface AgentState extends Identity {
  status: 'starting' | 'idle' | 'working' | 'awaiting_approval' | 'error' | 'dead';
  cwd: string;
  sessionId: string | null;
  stopReason: string | null;
  error: string | null;
  pendingApprovals: PendingApproval[];
}

/** One agent that the bridge's client drives. */
export class BridgedAgent {
  readonly approvals = new Approvals(() => this.#changes.emit('change'));
  readonly #identity: Identity;
  readonly #client: AgentClient;
  readonly #reader = new ResponseReader();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  readonly #queue = pLimit(1);
  #turn: Promise<void> | undefined;
  #started = false;
  #last: Pick<AgentState, 'stopReason' | 'error'> = { stopReason: null, error: null };

  constructor(request: StartRequest, { agents, baseDir, db, run, mask, manual }: BridgeSettings) {
    const { agent, connectionId, cwd, env = {}, authMethodId, extraArgs = [] } = request;
    const options = agents.get(agent);
    if (!options) throw new TapsError('USAGE', `There is no agent ${excerpt(agent)}.`);
    const reserved = Object.keys(env).find(
      (name) => !/^\w+$/.test(name) || RESERVED_VARIABLES.some((pattern) => pattern.test(name)),
    );
    if (reserved !== undefined)
      throw new TapsError('USAGE', `env cannot set ${excerpt(reserved)}; only the bridge's config file can.`);

    const workspace = folderOf(cwd ?? '.');
    const planned = planLaunch(options, workspace, baseDir);
    // The client's words are not expanded: a `${NAME}` from the client must not read our secrets.
    const launch = { ...planned, args: [...planned.args, ...extraArgs], env: { ...planned.env, ...env } };
    const own = { ...options, authMethod: authMethodId ?? options.authMethod, db, run, mask, name: connectionId };
    const toolApprovalMode = manual ? 'manual' : request.toolApprovalMode;
    const decide =
      toolApprovalMode === 'manual' ? this.approvals.hold : callbackFor(options.permissions ?? 'allow', []);
    this.#identity = { connectionId, agent, toolApprovalMode };
    this.#client = new AgentClient(launch, workspace, own, decide);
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
    return { ...this.state(), ...this.#reader.read(this.#client.session, options) };
  }

  async start(signal: AbortSignal): Promise<void> {
    const starting = this.#inOrder(async () => {
      await this.#client.start();
      this.#started = true;
    });
    await within(START_MS, unlessAborted(signal, starting));
    if (!this.#started) throw new TapsError('TIMEOUT', `The agent did not start within ${formatDuration(START_MS)}.`);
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
      if (!preserveHistory) this.#reader.clear(this.#client.session);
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
    const workspace = cwd === undefined ? undefined : folderOf(cwd);
    return this.#inOrder(async () => {
      await this.#stopTurn();
      await this.#client.openSession(workspace ?? this.#client.workspace);
      this.#reader.clear(this.#client.session);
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

function folderOf(cwd: string): string {
  return existingFolder(resolve(cwd), 'The cwd');
}
