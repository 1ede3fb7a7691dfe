import { maskUrl } from '../../store/masking/command-lines.js';
import { TapsError } from '../../text/errors.js';
import { excerpt } from '../../text/text.js';

export interface ListenAddress {
  /** As in a URL: an IPv6 address is in brackets. */
  host: string;
  /** 0 takes any free port. */
  port: number;
}

export const ANY_LOOPBACK_PORT: ListenAddress = { host: '127.0.0.1', port: 0 };

/** Reads `HOST:PORT`. A bare port is one of 127.0.0.1. */
export function parseListen(text: string): ListenAddress {
  const [, host, port = ''] = /^(?:([\w.-]+|\[[\da-f:.]+\])?:)?(\d{1,5})$/i.exec(text) ?? [];
  const url = parseUrl(`http://${host ?? ANY_LOOPBACK_PORT.host}`);
  if (url && port !== '' && Number(port) <= 65_535) return { host: url.hostname, port: Number(port) };
  throw new TapsError('USAGE', `the address to listen on must be HOST:PORT, not "${excerpt(text)}"`);
}

export function parseUpstream(text: string): URL {
  const url = parseUrl(text);
  if (url) return url;
  throw new TapsError('USAGE', `the server's URL must start with http:// or https://, not "${excerpt(maskUrl(text))}"`);
}

/** Undefined unless the text is an HTTP or HTTPS address. */
export function parseUrl(text: string, base?: string): URL | undefined {
  const url = URL.canParse(text, base) ? new URL(text, base) : undefined;
  return url?.protocol === 'http:' || url?.protocol === 'https:' ? url : undefined;
}

export function isLoopback(hostname: string): boolean {
  return /^(?:localhost|127\.\d+\.\d+\.\d+|\[::1\])$/.test(hostname);
}

export function isWildcard(hostname: string): boolean {
  return hostname === '0.0.0.0' || hostname === '[::]';
}

/** A URL's host as a socket takes it. */
export function withoutBrackets(hostname: string): string {
  return hostname.replace(/^\[|\]$/g, '');
}
