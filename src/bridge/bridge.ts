import { dirname, resolve } from 'node:path';
import { AgentClient } from '../harness/agent-client.js';
import { AGENTS_FILE, agentsOf } from '../harness/agents-file.js';
import { existingFolder, planLaunch } from '../harness/launch.js';
import type { AgentOptions } from '../harness/options.js';
import { callbackFor } from '../harness/permissions.js';
import { presetAgents } from '../harness/presets.js';
import { unlessAborted, within } from '../os/waits.js';
import { parseFile, readDataFile } from '../query/data-file.js';
import { optionsSchema } from '../query/options.js';
import { TapsError } from '../text/errors.js';
import { excerpt, formatDuration } from '../text/text.js';
import { type AgentState, type ApprovalMode, BridgedAgent } from './bridged-agent.js';

const START_MS = 120_000;

/** Variables that choose what code runs, or where it is recorded. A client that set them could run any command. */
const RESERVED_VARIABLES = [
  /^(?:PATH|PATHEXT|COMSPEC|SHELL|ENV|BASH_ENV|NODE_(?:OPTIONS|PATH)|BUN_OPTIONS|PYTHON\w*|(?:LD|DYLD|TAPS)_\w+)$/i,
  // The presets start whichever program these name.
  /^(?:CLAUDE_CODE_(?:EXECUTABLE|SHELL\w*)|CODEX_PATH|OPENCODE_BIN_PATH|GEMINI_(?:SANDBOX\w*|\w+_COMMAND))$/i,
];

export interface BridgeSettings {
  /** By the key that `initialize_client` takes. */
  agents: Map<string, AgentOptions>;
  /** Where the relative paths of `agents` start. */
  baseDir: string;
  db: string;
  run: string;
  mask: boolean;
  /** Every agent's requests are held, whatever the client asks for. */
  manual: boolean;
  maxWaitMs: number;
}

export interface StartRequest {
  agent: string;
  connectionId: string;
  cwd?: string;
  env?: Record<string, string>;
  authMethodId?: string;
  extraArgs?: string[];
  toolApprovalMode: ApprovalMode;
}

/** The agents of one bridge, by their connection id. They all record into one run. */
export class Bridge {
  readonly settings: BridgeSettings;
  readonly #agents = new Map<string, BridgedAgent>();

  constructor(settings: BridgeSettings) {
    this.settings = settings;
  }

  async start(request: StartRequest, signal: AbortSignal): Promise<BridgedAgent> {
    const { connectionId } = request;
    const status = this.#agents.get(connectionId)?.state().status ?? 'dead';
    if (status !== 'dead')
      throw new TapsError(
        'USAGE',
        `The connection ${excerpt(connectionId)} is in use. Close it, or choose another id.`,
      );
    const agent = this.#launch(request);
    this.#agents.set(connectionId, agent);
    try {
      const starting = agent.start().then(() => agent);
      const started = await within(START_MS, unlessAborted(signal, starting));
      if (started) return started;
      throw new TapsError('TIMEOUT', `The agent did not start within ${formatDuration(START_MS)}.`);
    } catch (error) {
      await this.#remove(connectionId, agent);
      throw error;
    }
  }

  find(connectionId: string): BridgedAgent {
    const agent = this.#agents.get(connectionId);
    if (agent) return agent;
    const open = excerpt([...this.#agents.keys()].join(', '), 500) || 'none; start one with initialize_client';
    throw new TapsError('USAGE', `There is no connection ${excerpt(connectionId)}. Open: ${open}.`);
  }

  list(): AgentState[] {
    return [...this.#agents.values()].map((agent) => agent.state());
  }

  close(connectionId: string): Promise<void> {
    return this.#remove(connectionId, this.find(connectionId));
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#agents].map(([connectionId, agent]) => this.#remove(connectionId, agent)));
  }

  async #remove(connectionId: string, agent: BridgedAgent): Promise<void> {
    if (this.#agents.get(connectionId) === agent) this.#agents.delete(connectionId);
    await agent.close();
  }

  #launch(request: StartRequest): BridgedAgent {
    const { agent, connectionId, cwd, env = {}, authMethodId, extraArgs = [] } = request;
    const { agents, baseDir, db, run, mask, manual } = this.settings;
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
    const automatic = callbackFor(options.permissions ?? 'allow', []);
    return new BridgedAgent(
      { connectionId, agent, toolApprovalMode },
      (approvals) =>
        new AgentClient(launch, workspace, own, toolApprovalMode === 'manual' ? approvals.hold : automatic),
    );
  }
}

export function folderOf(cwd: string): string {
  return existingFolder(resolve(cwd), 'The cwd');
}

/** The presets and the user's own agents, which take the place of presets of the same name. */
export function readBridgeConfig(path: string | undefined): Pick<BridgeSettings, 'agents' | 'baseDir'> {
  if (path === undefined) return { agents: presetAgents(), baseDir: process.cwd() };
  const file = readDataFile(path);
  const config = parseFile(file, optionsSchema(AGENTS_FILE));
  const presets = Object.fromEntries([...presetAgents().keys()].map((name) => [name, null]));
  const agents = agentsOf(file, { ...config, agents: { ...presets, ...config.agents } });
  return { agents, baseDir: dirname(resolve(path)) };
}
