import type { IncomingMessage } from 'node:http';
import type { HttpEvent } from '../../protocol/http.js';

export type Side = 'client' | 'server';

/** A frame that describes HTTP, in the tap's own words. */
export interface Account {
  from: Side;
  event: HttpEvent;
  line: string;
}

const QUOTED_BODY_BYTES = 4096;

export function failure(line: string): Account {
  return { from: 'server', event: 'failure', line };
}

export function statusLine({ statusCode, statusMessage }: IncomingMessage): string {
  return `HTTP ${statusCode} ${statusMessage}`.trim();
}

export function quoted(body: Buffer): string {
  const text = body.toString('utf8', 0, QUOTED_BODY_BYTES).trim();
  return text && `: ${text}${body.length > QUOTED_BODY_BYTES ? '…' : ''}`;
}

/** A query may hold a session's id or a sign-in code. */
export function withoutQuery(address: string): string {
  return address.replace(/[?#].*/s, '').replace(/(?<=\/\/)[^/]*@/, '');
}
