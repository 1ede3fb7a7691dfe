import type { Exchange, PairedFrame, Step } from './exchanges.js';
import type { Connection } from './frame.js';
import { asArray, asObject, asString, type JsonObject } from './json.js';
import { SessionTurns, type Turn } from './turns.js';

/** An entry of `mcpServers`, as the agent received it. */
export interface GivenServer {
  name: string;
  /** The command line of a stdio server. */
  command: string[] | null;
  /** The sessions that it was given to. */
  sessions: Set<string>;
}

/** The words in which an agent named a tool call. Each agent names its calls in another field. */
export interface ReportedLabel {
  session: string;
  turn: number | undefined;
  text: string;
  frame: number;
}

/** What the frames of one ACP connection say. */
export class AgentFold {
  readonly connection: Connection;
  /** Equal entries count once. */
  readonly given = new Map<string, GivenServer>();
  readonly sessions = new Map<string, SessionTurns>();
  readonly reported: ReportedLabel[] = [];
  /** The first frame from the client that we cannot read. It may have been a prompt, or have named a server. */
  unreadableRequest: number | undefined;
  #version = 1;
  readonly #latestInRun: Map<string, SessionTurns>;
  readonly #active = new Set<SessionTurns>();
  readonly #replaying = new Set<string>();

  /** `latestInRun` is shared by a run's agents, so that a session that is taken up again counts its turns on. */
  constructor(connection: Connection, latestInRun: Map<string, SessionTurns>) {
    this.connection = connection;
    this.#latestInRun = latestInRun;
  }

  runningTurns(): Turn[] {
    return [...this.#active].flatMap((session) => session.running);
  }

  add({ frame, steps, unreadable }: PairedFrame): void {
    if (unreadable && frame.from === 'client') this.unreadableRequest ??= frame.number;
    for (const step of steps) {
      const session = this.#sessionOf(step);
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

  #sessionOf(step: Step): SessionTurns | undefined {
    const id = sessionOf(step);
    if (id === undefined || this.sessions.has(id)) return this.sessions.get(id ?? '');
    const continued = step.kind === 'request' && ['session/load', 'session/resume'].includes(step.message.method);
    const session = new SessionTurns(id, continued ? (this.#latestInRun.get(id)?.count ?? 0) : 0);
    this.sessions.set(id, session);
    this.#latestInRun.set(id, session);
    return session;
  }

  #requested(exchange: Exchange, session: SessionTurns | undefined): void {
    this.#serversGivenBy(exchange);
    if (session && exchange.request.method === 'session/prompt') session.prompted(exchange, this.#version);
    if (session && replaysHistory(exchange)) this.#replaying.add(session.id);
  }

  #answered(exchange: Exchange, result: JsonObject, failed: boolean, session: SessionTurns | undefined): void {
    const { method } = exchange.request;
    if (method === 'initialize' && typeof result.protocolVersion === 'number') this.#version = result.protocolVersion;
    if (!session) return;
    for (const server of this.#serversGivenBy(exchange)) server.sessions.add(session.id);
    if (method === 'session/prompt') session.answered(exchange, failed, this.#version);
    if (method === 'session/close' && !failed) session.close();
    if (replaysHistory(exchange)) this.#replaying.delete(session.id);
  }

  /** Notes the request's `mcpServers`, and returns them. */
  #serversGivenBy({ request }: Exchange): GivenServer[] {
    return asArray(request.params.mcpServers).map((value) => {
      const entry = asObject(value);
      const name = asString(entry.name) ?? '';
      const program = asString(entry.command);
      const command =
        program === undefined ? null : [program, ...asArray(entry.args).map((word) => asString(word) ?? '')];
      const key = JSON.stringify([name, command]);
      const server = this.given.get(key) ?? { name, command, sessions: new Set() };
      this.given.set(key, server);
      return server;
    });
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
    // In a title, what follows a bracket is arguments.
    const title = asString(call.title)?.split('(', 1)[0];
    const text = namesIn([call.toolCallId, call.name, title, asObject(call.rawInput).tool, call._meta]).join('\n');
    this.reported.push({ session: session.id, turn: session.running[0]?.number, text, frame });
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

/** The start of every string within a value. `_meta` can also hold whole outputs, which name no tool. */
function namesIn(value: unknown): string[] {
  if (typeof value === 'string') return [value.slice(0, 300)];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(namesIn) : [];
}
