import { AcpVersion } from '../../protocol/acp.js';
import type { Exchange, PairedFrame, Step } from '../../protocol/exchanges.js';
import type { Connection, Frame } from '../../protocol/frame.js';
import { hasWholeSessions } from '../../protocol/frame.js';
import type { Response } from '../../protocol/message.js';
import { isInitialize } from '../../protocol/proxy.js';
import { asArray, asObject, asObjects, asString, type JsonObject } from '../../text/json.js';
import { getOrAdd } from '../../text/lists.js';
import { GENERIC } from '../agents/generic.js';
import { profileOf } from '../agents/profiles.js';
import { ExchangeLog } from '../exchange-log.js';
import { McpOverAcp } from '../mcp/over-acp.js';
import type { Turn } from '../session.js';
import type { Report } from './reports.js';
import { SessionFold } from './session-fold.js';
import { type Sessions, sessionOf } from './sessions.js';
import { childIdIn, Subagents } from './subagents.js';

/** An entry of `mcpServers`, as the agent received it. */
export interface GivenServer {
  name: string;
  /** The command line of a stdio server. */
  command: string[] | null;
  /** The address of an HTTP server. */
  url: string | null;
  /** The id of a server that is reached over the ACP connection itself. */
  serverId: string | null;
  /** The agent's connection, and the frame that first gave it. */
  connection: string;
  frame: number;
  /** The sessions that it was given to. */
  sessions: Set<string>;
}

/** What the frames of one ACP connection say. */
export class AgentFold {
  connection: Connection;
  /** The servers that the agent was given. Equal entries count once. */
  readonly given = new Map<string, GivenServer>();
  readonly sessions = new Map<string, SessionFold>();
  /** The first frame from the client that we cannot read. It may have been a prompt, or have named a server. */
  unreadableRequest: number | undefined;
  /** The first frame from the agent that we cannot read, and that is more than a log line. */
  unreadableUpdate: number | undefined;
  profile = GENERIC;
  /** What the client offered in `initialize`. */
  clientCapabilities: JsonObject = {};
  readonly log = new ExchangeLog('acp');
  readonly tunnel: McpOverAcp = new McpOverAcp(this);
  readonly #version = new AcpVersion();
  readonly #all: Sessions;
  readonly #active = new Set<SessionFold>();
  readonly #forking = new Set<Exchange>();
  readonly #subagents = new Subagents();

  constructor(connection: Connection, sessions: Sessions) {
    this.connection = connection;
    this.#all = sessions;
  }

  get version(): number {
    return this.#version.value;
  }

  get mayLackReports(): boolean {
    return !hasWholeSessions(this.connection) || this.unreadableUpdate !== undefined;
  }

  runningTurns(): Turn[] {
    return [...this.#active].flatMap(({ turns }) => turns.running);
  }

  reports(): Report[] {
    return [...this.sessions.values()].flatMap(({ reports }) => reports.all);
  }

  add(paired: PairedFrame): void {
    const { frame, steps, unreadable } = paired;
    this.log.add(paired);
    this.tunnel.add(paired);
    if (unreadable && frame.from === 'client') this.unreadableRequest ??= frame.number;
    else if (unreadable && (frame.cut || /"(jsonrpc|sessionId|sessionUpdate)"/.test(frame.line)))
      this.unreadableUpdate ??= frame.number;

    for (const step of steps) {
      const session = this.#sessionOf(step, frame);
      if (step.kind === 'response') {
        if (step.exchange && frame.from === 'agent') this.#answered(step.exchange, step.message, session, frame);
        else if (step.exchange) session?.clientAnswered(step.exchange, step.message, frame);
      } else if (frame.from !== 'client') {
        if (session) this.#agentSent(step, session, frame);
        else if (step.message.method === 'session/update') this.unreadableUpdate ??= frame.number;
        else if (step.message.method === '$/cancel_request')
          for (const active of this.#active) active.agentWithdrew(step.message.params.requestId);
      } else if (step.kind === 'request') {
        this.#asked(step.exchange, session, frame);
      } else if (step.message.method === 'session/cancel') {
        session?.turns.cancel(frame);
      } else if (step.message.method === '$/cancel_request') {
        for (const { turns } of this.#active) turns.cancelPrompt(step.message.params.requestId, frame);
      }
      if (session?.turns.running.length) this.#active.add(session);
      else if (session) this.#active.delete(session);
    }
  }

  #sessionOf(step: Step, frame: Frame): SessionFold | undefined {
    const id = sessionOf(step);
    const continued = step.kind === 'request' && ['session/load', 'session/resume'].includes(step.message.method);
    const named = id === undefined ? undefined : this.#session(id, frame, continued);
    const result = step.kind === 'response' ? (step.message.result ?? null) : undefined;
    return named && step.exchange ? this.#subagents.senderOf(named, step.exchange, result) : named;
  }

  #session(id: string, frame: Frame, continued: boolean): SessionFold {
    const known = this.sessions.get(id);
    if (known) return known;
    const session = new SessionFold(this.#all.open(id, frame, continued), this);
    this.sessions.set(id, session);
    // A fork may stream the history that it inherits before it answers with its id.
    if (this.#forking.size > 0 && frame.from === 'agent') session.beginReplay();
    return session;
  }

  #asked(exchange: Exchange, session: SessionFold | undefined, frame: Frame): void {
    const { method, params } = exchange.request;
    if (isInitialize(method)) this.clientCapabilities = asObject(params.clientCapabilities ?? params.capabilities);
    if (method === 'session/fork') this.#forking.add(exchange);
    this.#serversGivenBy(exchange);
    session?.clientAsked(exchange, frame);
  }

  #answered(exchange: Exchange, response: Response, session: SessionFold | undefined, frame: Frame): void {
    const { method } = exchange.request;
    const result = asObject(response.result);
    if (isInitialize(method) && typeof result.protocolVersion === 'number') this.profile = profileOf(result);
    this.#version.add(response, exchange.request);
    this.#forking.delete(exchange);
    if (!session) return;
    // Goose sends updates for a session before this answer names it.
    if (method === 'session/new') session.session.startedAt = frame.at;
    for (const server of this.#serversGivenBy(exchange)) server.sessions.add(session.session.id);
    session.agentAnswered(exchange, response, frame);
    if (method !== 'session/load' && method !== 'session/resume') return;
    for (const other of this.sessions.values()) if (other.session.parent !== null) other.endReplay(frame);
  }

  #agentSent({ message, exchange }: Exclude<Step, { kind: 'response' }>, session: SessionFold, frame: Frame): void {
    const update = asObject(message.params.update);
    this.#version.add(message);
    session.agentSent(message.method, message.params, exchange, frame);
    const childId = childIdIn(update);
    if (childId === undefined || childId === session.session.id) return;
    const child = this.#session(childId, frame, session.replaying);
    if (child.session.parent === null) this.#subagents.add(session, child);
    if (session.replaying) child.beginReplay();
    else child.endReplay(frame);
    session.subagentChanged(child.session, update, frame);
  }

  /** Notes the request's `mcpServers`, and returns them. */
  #serversGivenBy({ request, frame }: Exchange): GivenServer[] {
    return asObjects(request.params.mcpServers).map((entry) => {
      const name = asString(entry.name) ?? '';
      const program = asString(entry.command);
      const command =
        program === undefined ? null : [program, ...asArray(entry.args).map((word) => asString(word) ?? '')];
      const serverId = entry.type === 'acp' ? (asString(entry.serverId ?? entry.id) ?? null) : null;
      const url = asString(entry.url) ?? null;
      const key = JSON.stringify([name, command, url, serverId]);
      const server = { name, command, url, serverId, connection: this.connection.id, frame };
      return getOrAdd(this.given, key, () => ({ ...server, sessions: new Set<string>() }));
    });
  }
}
