import type { Turn } from '../model/session.js';
import type { Observer } from '../protocol/frame.js';
import type { Tap } from '../query/tap-process.js';
import { KeptCredentials } from '../store/masking/kept-credentials.js';
import { addObservations } from '../store/observations.js';
import { stringifyJson } from '../text/json.js';
import type { AgentClient } from './agent-client.js';
import { FaultInjector } from './faults/injector.js';
import { type Launch, planLaunch } from './launch.js';
import type { RunOptions } from './options.js';
import { presetNamed } from './presets.js';
import { type ListedServer, listedServers, requireListedTool } from './recorded-servers.js';
import { makeHome, type ThrowAwayHome } from './scripted/home.js';
import { ScriptedModel } from './scripted/scripted-model.js';

/** What a test puts in place of the real thing: the scripted model with the agent's home, and the servers' faults. */
export class StandIns {
  readonly model: ScriptedModel | undefined;
  readonly #faults: FaultInjector;
  readonly #options: RunOptions;
  readonly #workspace: string;
  /** What the model is told may repeat a credential of the run. */
  #credentials: KeptCredentials | undefined;
  #home: ThrowAwayHome | undefined;
  #launch: Launch | undefined;
  #tap: Tap | undefined;
  #servers: ListedServer[] | undefined;

  constructor(options: RunOptions, workspace: string) {
    this.#options = options;
    this.#workspace = workspace;
    this.#faults = new FaultInjector(options.faults ?? []);
    const stage = { setUp: presetNamed(options.agent)?.scripted, workspace, servers: () => this.#listedServers() };
    this.model = options.model && new ScriptedModel(options.model, stage);
  }

  /** Starts them, and plans a launch that leads the agent to them. */
  async start(baseDir: string): Promise<Launch> {
    const url = await this.model?.listen();
    const setUp = presetNamed(this.#options.agent)?.scripted;
    if (url) this.#home = makeHome(setUp?.files?.(url) ?? {});
    const scripted = url && this.#home ? { url, home: this.#home.env, env: setUp?.env(url) } : undefined;
    const launch = planLaunch(this.#options, this.#workspace, baseDir, scripted);
    this.#launch = { ...launch, servers: await this.#faults.behindRelays(launch.servers) };
    return this.#launch;
  }

  beginTurn({ process }: AgentClient, prompt: string): void {
    this.#tap = process.tap;
    this.#servers = undefined;
    if (this.model) this.#credentials ??= new KeptCredentials(process.tap.db, process.tap.run().name);
    this.model?.beginTurn(prompt);
  }

  endTurn({ session }: AgentClient, turn: Turn): void {
    const wasDenied = session?.entries.some(
      (entry) => entry.kind === 'permission' && entry.turn === turn.number && entry.outcome !== 'allowed',
    );
    this.model?.endTurn(Boolean(wasDenied) || turn.cancelled);
  }

  /** Call this when the last turn has ended. */
  finish(): void {
    this.#servers = undefined;
    const { faults, cancelAfter } = this.#options;
    if (faults?.length) this.#faults.requireKnownTools(this.#listedServers());
    if (
      typeof cancelAfter === 'object' &&
      !this.#tap
        ?.run()
        .calls({ tool: cancelAfter.tool })
        .some(({ wire }) => wire)
    )
      requireListedTool('cancelAfter', cancelAfter.tool, this.#listedServers());
  }

  /** Adds what they noted to the recording, on the connection of the agent's session. */
  record({ process: { tap }, sessionId: session }: AgentClient): void {
    const notes: [Observer, { at: number; note: object }[]][] = [
      ['model', this.model?.notes() ?? []],
      ['faults', this.#faults.notes()],
    ];
    if (notes.every(([, own]) => own.length === 0)) return;
    const run = tap.run();
    const connection = run.sessions().findLast(({ id }) => id === session)?.connection;
    if (connection === undefined) return;
    const observations = notes.flatMap(([from, own]) =>
      own.map(({ at, note }) => ({ at, from, line: stringifyJson({ session, ...note }) })),
    );
    addObservations(tap.db, run.name, connection, observations, this.#credentials);
  }

  async close(): Promise<void> {
    await Promise.all([this.model?.close(), this.#faults.close()]);
    this.#home?.remove();
    this.#credentials?.remove();
  }

  /** The recording is read once in a turn, however many steps it has. */
  #listedServers(): ListedServer[] {
    this.#servers ??= this.#tap && listedServers(this.#tap, this.#launch?.servers ?? []);
    return this.#servers ?? [];
  }
}
