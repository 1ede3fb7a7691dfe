import { META_PREFIX } from '../../model/mcp/server.js';
import { describesHttp } from '../../protocol/http.js';
import type { Request } from '../../protocol/message.js';
import { asObject, type JsonObject } from '../../text/json.js';
import type { RecordedRequest } from '../recorded.js';
import { versionOf } from './matching.js';

/** What a server says of itself, for a client that opens in a way that the recording does not hold. */
export class Greeting {
  /** The revisions without a handshake in which requests were answered. */
  readonly modernVersions: unknown[];
  readonly #capabilities: unknown;
  readonly #serverInfo: unknown;
  readonly #instructions: unknown;

  constructor(name: string, requests: RecordedRequest[]) {
    const answered = requests.filter(({ response }) => response?.error === null);
    const resultOf = (request: RecordedRequest | undefined): JsonObject => asObject(request?.response?.result);
    const opening = resultOf(answered.find(isOpening));
    const used = ['tools', 'prompts', 'resources'].filter((kind) =>
      answered.some(({ method }) => method.startsWith(`${kind}/`)),
    );
    const signed = answered
      .map((request) => asObject(resultOf(request)._meta)[`${META_PREFIX}serverInfo`])
      .find(Boolean);
    const modern = answered.filter((request) => resultOf(request).resultType !== undefined);

    this.modernVersions = [...new Set(modern.map(versionOf))].filter(Boolean);
    this.#capabilities = opening.capabilities ?? Object.fromEntries(used.map((kind) => [kind, {}]));
    this.#serverInfo = opening.serverInfo ?? signed ?? { name, version: 'unknown' };
    this.#instructions = opening.instructions;
  }

  initialize({ params }: Request): JsonObject {
    return {
      protocolVersion: params.protocolVersion,
      capabilities: this.#capabilities,
      serverInfo: this.#serverInfo,
      instructions: this.#instructions,
    };
  }

  discover(): JsonObject {
    return {
      resultType: 'complete',
      supportedVersions: this.modernVersions,
      capabilities: this.#capabilities,
      instructions: this.#instructions,
      ttlMs: 0,
      cacheScope: 'private',
      _meta: { [`${META_PREFIX}serverInfo`]: this.#serverInfo },
    };
  }
}

/** A probe copy is often stopped before it answers, and over HTTP a client may be turned away until it has signed in. */
export function isFalseStart(request: RecordedRequest): boolean {
  const frame = request.response?.frame;
  return frame?.http?.status === 401 || (isOpening(request) && (!frame || describesHttp(frame)));
}

function isOpening({ method }: { method: string }): boolean {
  return method === 'initialize' || method === 'server/discover';
}
