import { RequestError, type RequestPermissionOutcome } from '@agentclientprotocol/sdk';
import type { Session, Turn } from '../model/session.js';
import { lacksProgram } from '../os/supervised.js';
import { unlessAborted, within } from '../os/waits.js';
import { RunView } from '../query/run-view.js';
import { createTap, type TapAgentOptions } from '../query/tap-process.js';
import { MaskKey } from '../store/masking/key.js';
import { RunSecrets } from '../store/masking/outgoing.js';
import { read } from '../store/reader.js';
import { attempt } from '../text/errors.js';
import { asString } from '../text/json.js';
import { excerpt } from '../text/text.js';
import { AgentError, describeEnding, describeRefusal } from './agent-error.js';
import { AgentProcess } from './agent-process.js';
import type { AgentTurn } from './agent-run.js';
import { connectV1, connectV2, type Dialect, type PermissionQuestion } from './dialect.js';
import { type Handshake, shakeHands } from './handshake.js';
import { type Launch, requireNoPolicy } from './launch.js';
import type { AgentOptions } from './options.js';
import { describeRequest } from './permission-request.js';
import { outcomeOf, type PermissionCallback } from './permissions.js';
import { listedServers, serversStarted } from './recorded-servers.js';
import { configure, newSession, signIn } from './session-setup.js';
import { Terminals } from './terminals.js';
import { Transcript } from './transcript.js';

/** How long an agent has to act on a cancel, or to exit once its output has ended. */
const GRACE_MS = 2000;

/** The one ACP client: an agent behind the taps, with one session at a time. Every failure is an `AgentError`. */
export class AgentClient {
  process: AgentProcess;
  transcript = new Transcript();
  /** Aborts when the agent is gone, or can no longer be spoken to, with the error as its reason. */
  readonly gone: AbortSignal;
  /** What it is waiting for, for messages. */
  activity = 'initialize';
  sessionId = '';
  workspace: string;
  readonly #life = new AbortController();
  readonly #launch: Launch;
  readonly #options: AgentOptions;
  readonly #decide: PermissionCallback;
  readonly #terminals: Terminals;
  #dialect: Dialect | undefined;
  #turn = { cancelled: new AbortController(), ended: Promise.resolve(), running: false };

  constructor(launch: Launch, workspace: string, options: AgentOptions & TapAgentOptions, decide: PermissionCallback) {
    this.#launch = launch;
    this.#options = options;
    this.#decide = decide;
    this.#terminals = new Terminals(launch.env);
    this.workspace = workspace;
    this.gone = this.#life.signal;
    const { db, run, name, mask, tapFiles } = options;
    const recording = { db, run, name, mask, tapHttp: true, tapFiles, paced: tapFiles };
    const tap = createTap('acp', launch.command, launch.args, recording, Object.keys(launch.env));
    this.process = new AgentProcess(tap, workspace, launch.env);
  }

  /** What has been said in the current session. */
  get session(): Session | undefined {
    return this.transcript.session(this.sessionId);
  }

  /** Settles the version, signs in, and opens the first session. */
  async start(): Promise<void> {
    const { authMethod } = this.#options;
    const dialect = await this.#during('initialize', async () => {
      const { version, name, stream } = await this.#shakeHands();
      requireNoPolicy(this.#launch, name, this.workspace);
      const services = { permission: this.#permission, workspace: () => this.workspace, terminals: this.#terminals };
      return version === 1
        ? connectV1(stream, services, this.#options.clientCapabilities)
        : connectV2(stream, services);
    });
    this.#dialect = dialect;
    void dialect.closed.then(this.#lost);
    void this.process.closed.then(() => within(GRACE_MS, dialect.closed)).then(this.#lost);
    for (const server of this.#launch.servers) {
      const type = 'type' in server ? server.type : 'stdio';
      if (!dialect.transports[type])
        throw new AgentError('NOT_OFFERED', `The agent takes no ${type} servers, such as ${excerpt(server.name)}.`);
    }
    if (authMethod !== undefined) await this.#during('sign-in', () => signIn(dialect, authMethod));
    await this.openSession(this.workspace);
  }

  /** Takes the place of the session before it, which goes on if this one cannot be opened. */
  async openSession(workspace: string): Promise<void> {
    const dialect = this.#connected();
    const { servers } = this.#launch;
    const since = Date.now();
    const session = await this.#during('session/new', () => newSession(dialect, workspace, servers));
    const id = asString(session.sessionId);
    if (!id) throw new AgentError('AGENT_ERROR', 'The agent answered session/new with no sessionId.');
    const previous = this.sessionId;
    this.sessionId = id;
    this.workspace = workspace;
    // Closing the old session only frees the agent's memory, so a refusal does not matter.
    if (previous && previous !== id && dialect.closesSessions)
      await within(GRACE_MS, dialect.agent.request('session/close', { sessionId: previous })).catch(() => {});
    await this.#during('the set-up of the session', () => configure(dialect, session, this.#options));
    await this.#during('the start of its servers', () => serversStarted(this.process.tap, servers, since, this.gone));
    this.process.survey();
  }

  /** Resolves when the turn has ended. */
  prompt(text: string): Promise<Turn> {
    const { sessionId, transcript } = this;
    const turn = this.#during(`turn ${(this.session?.turns.length ?? 0) + 1}`, async () => {
      await this.#connected().agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
      // In v2 the response comes before the turn ends.
      const ended = await transcript.turnEnded(sessionId);
      if (ended.stopReason !== 'error') return ended;
      const { code = 0, message = 'no reason given', data } = ended.error ?? {};
      throw new RequestError(Number(code), String(message), data);
    });
    const settle = (): void => {
      state.running = false;
      // A question that outlives its turn needs no answer.
      state.cancelled.abort();
      state.cancelled = new AbortController();
      this.process.survey();
    };
    const state = { cancelled: new AbortController(), ended: turn.then(settle, settle), running: true };
    this.#turn = state;
    return turn;
  }

  /** Asks the agent to stop its turn. Resolves with whether it did so in time. */
  async cancel(timeoutMs = GRACE_MS): Promise<boolean> {
    const turn = this.#turn;
    if (!turn.running) return true;
    this.#dialect?.agent.notify('session/cancel', { sessionId: this.sessionId }).catch(() => {});
    turn.cancelled.abort();
    await within(timeoutMs, turn.ended);
    return !turn.running;
  }

  /** Cancels the turn, and then leaves nothing running. */
  async close(): Promise<void> {
    await this.cancel();
    this.#life.abort(new AgentError('ABORTED', 'The agent was stopped.'));
    await Promise.all([this.process.stop(), this.#terminals.close()]);
  }

  /** Adds to an `AgentError` what the agent wrote to stderr and what was recorded. */
  explain(error: unknown): unknown {
    if (!(error instanceof AgentError)) return error;
    const said = this.session?.turns ?? [];
    const stderr = this.process.lastStderrLines();
    // The message goes into logs and JUnit files, and an agent that cannot sign in may well repeat its key.
    const turns = said.map(({ prompt, answer, stopReason }) => ({ prompt, answer, stopReason }));
    const secrets = this.#secrets({ stderr: stderr.join('\n'), turns });
    return new AgentError(error.code, secrets.maskMessage(error.problem), {
      stderr: stderr.length > 0 ? secrets.maskMessage(stderr.join('\n')).split('\n') : [],
      run: attempt(this.process.tap.run),
      turns: secrets.maskValue(turns),
      cause: error.cause,
      isExplained: error.isExplained,
    });
  }

  /** The turns are as they were said, and have not passed the masks of the recording. */
  maskTurns(turns: AgentTurn[]): AgentTurn[] {
    return this.#secrets({ turns }).maskValue(turns);
  }

  /** The secrets of the launch and of the run, and those that are named in what is to be shown. */
  #secrets(shown: object): RunSecrets {
    const { command, args, env, servers } = this.#launch;
    const { db, run } = this.process.tap;
    const recorded = attempt(() => read(db, (reader) => RunView.open(reader, run().name).allSecrets()));
    const secrets = recorded ?? new RunSecrets(new MaskKey());
    for (const frame of this.transcript.framesWithCredentials) secrets.add(frame);
    secrets.addValue({ command: [command, ...args], env, servers, ...shown });
    return secrets;
  }

  /** An agent of v1 may die of the offer of 2, or take no second offer. A new process of it is then offered 1 alone. */
  async #shakeHands(): Promise<Handshake> {
    const { clientCapabilities } = this.#options;
    // The versions name their capabilities differently, so those that are given are for one of them.
    const acpVersion = this.#options.acpVersion ?? (clientCapabilities && 1);
    try {
      return await shakeHands(this.transcript.watch(this.process.stream), acpVersion, clientCapabilities);
    } catch (error) {
      if (acpVersion) throw error;
      await this.process.stop();
      if (this.gone.aborted || lacksProgram(await within(0, this.process.closed))) throw error;
    }
    this.process = new AgentProcess(this.process.tap, this.workspace, this.#launch.env);
    this.transcript = new Transcript();
    return shakeHands(this.transcript.watch(this.process.stream), 1);
  }

  async #during<Value>(activity: string, action: () => Promise<Value>): Promise<Value> {
    this.activity = activity;
    try {
      this.gone.throwIfAborted();
      return await unlessAborted(this.gone, action());
    } catch (error) {
      if (this.gone.aborted || error instanceof AgentError) throw error;
      if (error instanceof RequestError) throw describeRefusal(error, activity, this.#dialect?.authMethods ?? []);
      await this.#lost(error);
      throw this.gone.reason;
    } finally {
      if (this.activity === activity) this.activity = '';
    }
  }

  readonly #lost = async (cause?: unknown): Promise<void> => {
    const ending = await within(GRACE_MS, this.process.closed);
    this.#life.abort(describeEnding(ending, this.activity, cause));
  };

  readonly #permission = async (
    question: PermissionQuestion,
    withdrawn: AbortSignal,
  ): Promise<RequestPermissionOutcome> => {
    const signal = AbortSignal.any([withdrawn, this.gone, this.#turn.cancelled.signal]);
    try {
      signal.throwIfAborted();
      const report = this.transcript.report(question.sessionId, question.toolCallId);
      const servers = listedServers(this.process.tap, this.#launch.servers);
      const request = describeRequest(question, report, this.transcript.profile, servers);
      const answer = await unlessAborted(signal, Promise.resolve(this.#decide(request, signal)));
      return outcomeOf(answer, question.options);
    } catch (error) {
      // A fault in the caller's callback ends the run, and comes back as it was thrown.
      if (!signal.aborted) this.#life.abort(error);
      return { outcome: 'cancelled' };
    }
  };

  #connected(): Dialect {
    if (!this.#dialect) throw new AgentError('AGENT_ERROR', 'The agent has not been initialized.');
    return this.#dialect;
  }
}
