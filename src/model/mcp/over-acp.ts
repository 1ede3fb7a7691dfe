import { ERROR } from '../../protocol/error-codes.js';
import type { Exchange, PairedFrame, Step } from '../../protocol/exchanges.js';
import type { Connection, Frame } from '../../protocol/frame.js';
import { asRequestId, type Request, type Response } from '../../protocol/message.js';
import { asObject, asString, isObject, type JsonObject } from '../../text/json.js';
import { getOrAdd } from '../../text/lists.js';
import { ServerFold } from './server.js';

interface Tunnelled {
  server: ServerFold;
  exchange: Exchange;
  /** The older binding, with `mcp/connect`, gives results as they are. */
  wrapped: boolean;
}

/** What the tunnel needs to know of the agent's connection. */
interface Carrier {
  connection: Connection;
  given: Map<string, { serverId: string | null }>;
  unreadableRequest: number | undefined;
  unreadableUpdate: number | undefined;
}

/** Unwraps the MCP traffic within one ACP connection, where the agent is the client and the editor serves. */
export class McpOverAcp {
  readonly #agent: Carrier;
  readonly #servers = new Map<string, ServerFold>();
  readonly #connected = new Map<unknown, string>();
  readonly #open = new Map<Exchange, Tunnelled>();

  constructor(agent: Carrier) {
    this.#agent = agent;
  }

  /** A server that was given this way is recorded, even if it has had no traffic. */
  servers(): ServerFold[] {
    for (const { serverId } of this.#agent.given.values()) if (serverId !== null) this.#server(serverId);
    for (const [id, server] of this.#servers) {
      server.connection = this.#connectionOf(id);
      server.unreadableRequest = this.#agent.unreadableUpdate;
      server.unreadableResponse = this.#agent.unreadableRequest;
    }
    return [...this.#servers.values()];
  }

  add({ frame, steps }: PairedFrame): void {
    for (const step of steps) {
      if (step.kind === 'response') {
        if (step.exchange) this.#answered(step.exchange, step.message, frame);
      } else if (step.message.method === 'mcp/message') {
        this.#sent(step, step.message.params, frame);
      } else if (step.message.method === '$/cancel_request') {
        this.#cancel(step.message.params.requestId, frame);
      }
    }
  }

  #sent(step: Step, outer: JsonObject, frame: Frame): void {
    const server = this.#server(asString(outer.serverId) ?? this.#connected.get(outer.connectionId) ?? '');
    const method = asString(outer.method) ?? '';
    const own = asObject(outer.params);
    // The binding names the reported call, which is the best evidence for the join.
    const { toolCallId } = outer;
    const params = typeof toolCallId === 'string' ? { ...own, _meta: { ...asObject(own._meta), toolCallId } } : own;
    if (step.kind !== 'request') {
      const message = { kind: 'notification', method, params } as const;
      if (method === 'notifications/cancelled') this.#cancel(own.requestId, frame);
      else pass(server, { kind: 'notification', message, exchange: undefined }, frame);
      return;
    }
    const request: Request = { kind: 'request', id: asRequestId(outer.requestId ?? step.message.id), method, params };
    const exchange = { ...step.exchange, request };
    this.#open.set(step.exchange, { server, exchange, wrapped: outer.serverId !== undefined });
    pass(server, { kind: 'request', message: request, exchange }, frame);
  }

  #answered(outer: Exchange, response: Response, frame: Frame): void {
    const { method, params } = outer.request;
    const result = asObject(response.result);
    if (method === 'mcp/connect')
      this.#connected.set(result.connectionId, asString(params.serverId ?? params.acpId) ?? '');
    const tunnelled = this.#open.get(outer);
    if (!tunnelled) return;
    this.#open.delete(outer);
    const { server, exchange, wrapped } = tunnelled;
    exchange.ambiguous = outer.ambiguous;
    if (response.error?.code === ERROR.cancelled) abandon(tunnelled, frame);
    // A success of the binding can hold an error of the server's.
    const inner =
      wrapped && !response.error ? { result: result.result, error: isObject(result.error) ? result.error : null } : {};
    pass(server, { kind: 'response', message: { ...response, ...inner }, exchange }, frame);
  }

  #cancel(id: unknown, frame: Frame): void {
    if (frame.from === 'client') return;
    for (const [outer, tunnelled] of this.#open) if (outer.request.id === id) abandon(tunnelled, frame);
  }

  #server(id: string): ServerFold {
    return getOrAdd(this.#servers, id, () => new ServerFold(this.#connectionOf(id), id));
  }

  #connectionOf(serverId: string): Connection {
    const { connection } = this.#agent;
    return { ...connection, protocol: 'mcp', name: serverId, nameGuessed: true, parent: connection.id, command: null };
  }
}

function abandon({ server, exchange }: Tunnelled, frame: Frame): void {
  exchange.cancelled = true;
  const message = { kind: 'notification', method: 'notifications/cancelled', params: {} } as const;
  pass(server, { kind: 'notification', message, exchange }, frame);
}

function pass(server: ServerFold, step: Step, frame: Frame): void {
  const from = frame.from === 'client' ? 'server' : 'client';
  server.add({ frame: { ...frame, from }, steps: [step], unreadable: false });
}
