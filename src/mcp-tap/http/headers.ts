import type { IncomingMessage } from 'node:http';
import type { Protocol } from '../../protocol/frame.js';

export type Header = [name: string, value: string];

/** These headers describe one hop, and each side of the tap has its own. */
const HOP_BY_HOP =
  /^(?:connection|keep-alive|proxy-connection|proxy-authorization|te|trailer|transfer-encoding|upgrade|expect)$/i;

/** The headers to pass on, with their order, case and repeats. */
export function endToEndHeaders({ rawHeaders, headers }: IncomingMessage): Header[] {
  const named = (headers.connection ?? '').toLowerCase().split(/\s*,\s*/);
  return rawHeaders
    .flatMap((name, index): Header[] => (index % 2 === 0 ? [[name, rawHeaders[index + 1] ?? '']] : []))
    .filter(([name]) => !HOP_BY_HOP.test(name))
    .filter(([name]) => /^content-length$/i.test(name) || !named.includes(name.toLowerCase()));
}

/** Gives a header another value in its place, or with undefined removes it. */
export function withHeader(headers: Header[], wanted: string, value: string | undefined): Header[] {
  return headers.flatMap((header): Header[] => {
    if (header[0].toLowerCase() !== wanted) return [header];
    return value === undefined ? [] : [[header[0], value]];
  });
}

export function headerTable({ headersDistinct }: IncomingMessage): Record<string, string> {
  const entries = Object.entries(headersDistinct).filter(([name]) => !HOP_BY_HOP.test(name));
  return Object.fromEntries(entries.map(([name, values = []]) => [name, values.join(', ')]));
}

/** The id of a request's HTTP session. ACP calls that a connection, and has its own sessions within one. */
export function sessionOf({ headersDistinct }: IncomingMessage, protocol: Protocol): string | undefined {
  return headersDistinct[protocol === 'acp' ? 'acp-connection-id' : 'mcp-session-id']?.[0] || undefined;
}

export function isEventStream({ headers }: IncomingMessage): boolean {
  return /^text\/event-stream\b/i.test(headers['content-type'] ?? '');
}

/** The body's compression, or undefined for a body that is sent as it is. */
export function compressionOf({ headers }: IncomingMessage): string | undefined {
  return headers['content-encoding']?.toLowerCase().replace(/^identity$/, '') || undefined;
}
