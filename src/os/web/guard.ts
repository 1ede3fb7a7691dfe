import { timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { readLoopback } from './address.js';

export interface Refusal {
  status: number;
  reason: string;
}

export const ANOTHER_USER: Refusal = {
  status: 403,
  reason: 'This server answers only to the user who started it. To allow others, start it with --any-user.',
};

export const SPENT_CODE: Refusal = {
  status: 403,
  reason: 'This link works only once. Open the whole address that the command printed.',
};

const WRONG_TOKEN: Refusal = {
  status: 403,
  reason: 'The token is missing or wrong. Open the whole address that the command printed.',
};

/**
 * Why a request is not served. The token travels in the address and never in a cookie, which a browser would also send
 * to every other port of the machine. Any port may stand in `Host`, so that a forwarded one works.
 */
export function refusalOf(headers: IncomingHttpHeaders, given: string | null, secret: string): Refusal | undefined {
  const { host = '', origin } = headers;
  if (!readLoopback(host)) return { status: 403, reason: 'This server answers only to a loopback address.' };
  if (origin !== undefined && origin !== `http://${host}`)
    return { status: 403, reason: 'This server answers only to its own page.' };
  const bytes = Buffer.from(given ?? '');
  return bytes.length === secret.length && timingSafeEqual(bytes, Buffer.from(secret)) ? undefined : WRONG_TOKEN;
}
