import type { HttpDetails } from '../../protocol/http.js';
import type { Endpoint } from './endpoint.js';
import type { Host, Outgoing } from './host.js';

/** One session with an MCP server. */
export interface Transport {
  /** Rejects if the message was refused, or if its answer cannot come any more. */
  send(message: Outgoing, headers: Record<string, string | undefined>, signal?: AbortSignal): Promise<void>;
  /** Drops the session's streams, and tells the server if it still knows the session. */
  close(): Promise<void>;
}

export interface TransportContext {
  endpoint: Endpoint;
  host: Host;
  /** Takes each message of the server's. */
  receive(body: Buffer, details: HttpDetails): Promise<void>;
}

/** The server no longer knows the session, and so has not acted on the message. */
export class SessionEnded extends Error {}

export function methodOf({ messages: [first] }: Outgoing): string | undefined {
  return first?.kind === 'response' ? undefined : first?.method;
}
