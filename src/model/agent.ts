import type { Exchange, PairedFrame, Step } from './exchanges.js';
import type { Connection } from './frame.js';
import { asArray, asObject, asString, type JsonObject, stringifyJson } from './json.js';
import { SessionTurns, type Turn } from './turns.js';

/** An entry of `mcpServers`, as the agent received it. */
export interface GivenServer {
  name: string;
  /** The command line of a stdio server. */
  command: string[] | null;
  session: string | undefined;
}

/** The words in which an agent named a tool call. Each agent names its calls in another field. */
export interface ReportedLabel {
  session: string;
  text: string;
  frame: number;
}

/** What the frames of one ACP connection say. */
export class AgentFold {
  readonly connection: Connection;
  readonly given: GivenServer[] = [];
  readonly reported: ReportedLabel[] = [];
  /** The first frame from the client that we cannot read. It may have been a prompt, or have named a server. */
  unreadableRequest: number | undefined;
  #version = 1;
  readonly #runSessions: Map<string, SessionTurns>;
  readonly #active = new Set<SessionTurns>();
  readonly #replaying = new Set<string>();
  readonly #givenBy = new WeakMap<Exchange, GivenServer[]>();

  constructor(connection: Connection, runSessions: Map<string, SessionTurns>) {
    this.connection = connection;
    this.#runSessions = runSessions;
  }

  runningTurns(): Turn[] {
    return [...this.#active].flatMap((session) => session.running);
  }

  /** Nothing runs on in an agent that has ended. */
  end(): void {
    for (const session of this.#active) session.abandon();
    this.#active.clear();
  }

  add({ frame, steps, unreadable }: PairedFrame): void {
    if (unreadable && frame.from === 'client') this.unreadableRequest ??= frame.number;
    for (const step of steps) {
      const id = sessionOf(step);
      const session = id === undefined ? undefined : this.#session(id);
      if (step.kind === 'response') {
        if (frame.from === 'agent' && step.exchange) {
          this.#answered(step.exchange, asObject(step.message.result), step.message.error !== null, session);
        }
      } else if (frame.from === 'client') {
        if (step.kind === 'request') this.#requested(step.exchange, session);
      } else if (session) {
        this.#told(step.message.method, step.message.params, session, frame.number);
      }
      if (session?.running.length) this.#active.add(session);
      else if (session) this.#active.delete(session);
    }
  }

  #session(id: string): SessionTurns {
    const session = this.#runSessions.get(id) ?? new SessionTurns(id);
    this.#runSessions.set(id, session);
    return session;
  }

  #requested(exchange: Exchange, session: SessionTurns | undefined): void {
    const { method, params } = exchange.request;
    const given = asArray(params.mcpServers).map((entry) => readGivenServer(asObject(entry), session?.id));
    for (const server of given) this.given.push(server);
    this.#givenBy.set(exchange, given);
    if (session && method === 'session/prompt') session.prompted(exchange, this.#version);
    if (session && replaysHistory(exchange)) this.#replaying.add(session.id);
  }

  #answered(exchange: Exchange, result: JsonObject, failed: boolean, session: SessionTurns | undefined): void {
    const { method } = exchange.request;
    if (method === 'initialize' && typeof result.protocolVersion === 'number') this.#version = result.protocolVersion;
    if (!session) return;
    for (const server of this.#givenBy.get(exchange) ?? []) server.session = session.id;
    if (method === 'session/prompt') session.answered(exchange, failed, this.#version);
    if (method === 'session/close' && !failed) session.abandon();
    if (replaysHistory(exchange)) this.#replaying.delete(session.id);
  }

  #told(method: string, params: JsonObject, session: SessionTurns, frame: number): void {
    const update = asObject(params.update);
    if (update.sessionUpdate === 'replay_complete') this.#replaying.delete(session.id);
    if (update.sessionUpdate === 'state_update' && this.#version >= 2) session.stateChanged(update);
    if (this.#replaying.has(session.id)) return;

    const call = asObject(
      method === 'session/update' ? update : (params.toolCall ?? asObject(params.subject).toolCall),
    );
    if (call.toolCallId === undefined) return;
    const names = [call.name, call.title, asObject(call.rawInput).tool, call._meta].filter(Boolean);
    if (names.length > 0) this.reported.push({ session: session.id, text: stringifyJson(names), frame });
  }
}

/** The ACP session that a message belongs to. A response that creates one belongs to the new one. */
export function sessionOf(step: Step): string | undefined {
  if (step.kind !== 'response') return asString(step.message.params.sessionId);
  return asString(asObject(step.message.result).sessionId) ?? asString(step.exchange?.request.params.sessionId);
}

function replaysHistory({ request }: Exchange): boolean {
  return (
    request.method === 'session/load' || (request.method === 'session/resume' && Boolean(request.params.replayFrom))
  );
}

function readGivenServer(entry: JsonObject, session: string | undefined): GivenServer {
  const program = asString(entry.command);
  return {
    name: asString(entry.name) ?? '',
    command: program === undefined ? null : [program, ...asArray(entry.args).map((word) => asString(word) ?? '')],
    session,
  };
}
