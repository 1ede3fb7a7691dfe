import { META_PREFIX } from '../../model/mcp/server.js';
import type { Step } from '../../protocol/exchanges.js';
import type { Connection, Frame } from '../../protocol/frame.js';
import { isInitialize } from '../../protocol/proxy.js';
import { asNumber, asObject, asString, isObject, type JsonObject } from '../../text/json.js';

/** Follows what the two sides of one connection have agreed on: the version, and the capabilities of each. */
export class Handshake {
  connection: Connection;
  /** What the agent or the server offered. */
  peerCapabilities: JsonObject | undefined;
  #clientCapabilities: JsonObject | undefined;
  /** What the handshake's response fixed, which need not be what was asked for. */
  #version: string | number | undefined;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  get version(): string | number | undefined {
    return this.#version;
  }

  add(step: Step, { from, http }: Frame): void {
    const request = step.exchange?.request;
    if (step.kind !== 'response' || !request || step.message.error) return;
    const isMcp = this.connection.protocol === 'mcp';
    // With no handshake, the first request that was served speaks for those that forget their version.
    if (isMcp && !http?.sessionless) this.#version ??= asString(metaOf(step, 'protocolVersion'));
    if (from === 'client') return;
    const result = asObject(step.message.result);
    if (request.method === 'server/discover') this.peerCapabilities = asObject(result.capabilities);
    if (!isInitialize(request.method)) return;
    this.#version = asString(result.protocolVersion) ?? asNumber(result.protocolVersion);
    // A client that asked for another version may have offered its capabilities in that version's form.
    const { protocolVersion, clientCapabilities, capabilities } = request.params;
    const isReadable = isMcp || protocolVersion === this.#version || isObject(clientCapabilities);
    this.#clientCapabilities = isReadable ? asObject(clientCapabilities ?? capabilities) : undefined;
    this.peerCapabilities = asObject(result.agentCapabilities ?? result.capabilities);
  }

  /** With no handshake each request says its own. Without a session, several clients may be sharing the connection. */
  versionOf(step: Step, { http }: Frame): string | number | undefined {
    const offer = step.kind === 'request' && isInitialize(step.message.method) && step.message.params;
    if (this.connection.protocol === 'acp') return offer ? asNumber(offer.protocolVersion) : this.#version;
    const own = asString(metaOf(step, 'protocolVersion'));
    if (http?.sessionless) return own ?? asString(asObject(http.headers)['mcp-protocol-version']);
    return offer ? undefined : (own ?? this.#version);
  }

  clientCapabilitiesFor(step: Step, { http }: Frame): JsonObject | undefined {
    const own = metaOf(step, 'clientCapabilities');
    if (isObject(own)) return own;
    return http?.sessionless ? undefined : this.#clientCapabilities;
  }
}

function metaOf({ exchange }: Step, key: string): unknown {
  return asObject(exchange?.request.params._meta)[META_PREFIX + key];
}
