import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { hostname as ownHostname } from 'node:os';
import { isLoopback, isWildcard, parseUrl } from './addresses.js';

export interface Refusal {
  status: number;
  reason: string;
}

/** Why a request may not pass. Any web page can aim a browser at a local port, and rebind its own name to one. */
export function refusalOf({ url, headers }: IncomingMessage, listenHost: string): Refusal | undefined {
  if (!url?.startsWith('/')) return { status: 400, reason: 'this is no general proxy: ask for a path' };
  const own = /[/\\@?#]/.test(headers.host ?? '/') ? undefined : parseUrl(`http://${headers.host}`);
  if (!own || !isOwnName(own.hostname, listenHost))
    return { status: 403, reason: 'the Host header names another host' };

  // A page's images and scripts are fetched with no Origin.
  if (headers.origin === undefined && headers['sec-fetch-site'] !== 'cross-site') return undefined;
  const origin = parseUrl(headers.origin ?? '');
  if (origin && (isLoopback(origin.hostname) || origin.origin === own.origin)) return undefined;
  return { status: 403, reason: 'the request comes from a foreign Origin' };
}

/** On every interface, the tap also answers to what no stranger can rebind: an address, or a name that is not public. */
function isOwnName(name: string, listenHost: string): boolean {
  if (isLoopback(name) || name === listenHost) return true;
  const isPrivate = /^[^.]+$|\.internal$/.test(name) || name === ownHostname().toLowerCase();
  return isWildcard(listenHost) && (isPrivate || isIP(name) !== 0);
}
