import { excerpt } from '../../text/text.js';

export interface Address {
  /** The host is written as in a URL, so an IPv6 address is in brackets. */
  host: string;
  /** 0 takes any free port. */
  port: number;
}

export const ANY_LOOPBACK_PORT: Address = { host: '127.0.0.1', port: 0 };

/** Reads `HOST:PORT`. A bare port is one of 127.0.0.1. */
export function readAddress(text: string): Address | undefined {
  const [, host, port] = /^(?:([\w.-]+|\[[\da-f:.]+\])?:)?(\d{1,5})$/i.exec(text) ?? [];
  const url = parseUrl(`http://${host ?? ANY_LOOPBACK_PORT.host}`);
  return url && Number(port) <= 65_535 ? { host: url.hostname, port: Number(port) } : undefined;
}

/** The value of `--listen` for a page. A bare host takes any free port. */
export function parsePageAddress(text: string): Address {
  const address = readAddress(text) ?? readAddress(`${text}:0`);
  if (text && address && ['127.0.0.1', 'localhost', '[::1]'].includes(address.host)) return address;
  throw new Error(`takes HOST:PORT with a host of 127.0.0.1, localhost or [::1], not "${excerpt(text)}"`);
}

/** Parses an HTTP or HTTPS address. Any other text gives undefined. */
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

/** A URL without its login and its query, either of which may hold a credential. */
export function bareUrl({ origin, pathname }: URL): URL {
  return new URL(origin + pathname);
}

/** The address that reaches a URL through a proxy of ours. It keeps the login and the query. */
export function throughProxy({ username, password, pathname, search }: URL, origin: string): string {
  return Object.assign(new URL(origin + pathname + search), { username, password }).href;
}
