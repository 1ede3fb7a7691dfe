import { timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { readLoopback } from './address.js';

export interface Refusal {
  status: number;
  reason: string;
}

/**
 * Why a request is not served. The token travels in the address and never in a cookie, which a browser would also send
 * to every other port of the machine. Any port may stand in `Host`, so that a forwarded one works.
 */
export function refusalOf(headers: IncomingHttpHeaders, query: URLSearchParams, token: string): Refusal | undefined {
  const { host = '', origin } = headers;
  if (!readLoopback(host)) return { status: 403, reason: 'This server answers only to a loopback address.' };
  if (origin !== undefined && origin !== `http://${host}`)
    return { status: 403, reason: 'This server answers only to its own page.' };
  const given = Buffer.from(query.get('token') ?? '');
  if (given.length === token.length && timingSafeEqual(given, Buffer.from(token))) return undefined;
  return { status: 403, reason: 'The token is missing or wrong. Open the whole address that the command printed.' };
}
