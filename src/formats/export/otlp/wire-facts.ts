import type { Attributes } from '@opentelemetry/api';
import type { Call } from '../../../model/call.js';
import { META_PREFIX } from '../../../model/mcp/server.js';
import type { RunModel } from '../../../model/run.js';
import type { Connection } from '../../../protocol/frame.js';
import { asObject, asString, type JsonObject } from '../../../text/json.js';

/** What a span needs from the exchanges around its turn or call. */
export class WireFacts {
  readonly #connections: Map<string, Connection>;
  readonly #handshakes = new Map<string, JsonObject>();
  readonly #metas = new Map<number, JsonObject>();

  constructor({ connections, exchanges }: RunModel) {
    this.#connections = new Map(connections.map((connection) => [connection.id, connection]));
    for (const { connection, method, frame, params, result } of exchanges) {
      if (method === 'initialize' && result) this.#handshakes.set(connection, asObject(result));
      if (params._meta !== undefined) this.#metas.set(frame, asObject(params._meta));
    }
  }

  /** The `_meta` of the request in a frame. */
  metaOf(frame: number): JsonObject | undefined {
    return this.#metas.get(frame);
  }

  /** The name that its tap was given, or else its own. */
  agentName(id: string): string {
    const { agentInfo, info } = this.#handshakes.get(id) ?? {};
    const { name = '', nameGuessed } = this.#connections.get(id) ?? {};
    return (nameGuessed && asString(asObject(agentInfo ?? info).name)) || name;
  }

  mcpAttributes({ connection, requestId, frame }: NonNullable<Call['wire']>): Attributes {
    const { protocol, url } = this.#connections.get(connection) ?? {};
    const handshake = protocol === 'mcp' ? this.#handshakes.get(connection) : undefined;
    return {
      'mcp.method.name': 'tools/call',
      'mcp.protocol.version': asString(
        this.metaOf(frame)?.[`${META_PREFIX}protocolVersion`] ?? handshake?.protocolVersion,
      ),
      'jsonrpc.request.id': requestId === null ? undefined : String(requestId),
      'network.transport': url ? 'tcp' : 'pipe',
    };
  }
}
