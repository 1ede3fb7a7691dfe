import { excerpt } from '../../text/text.js';

export interface Address {
  host: string;
  /** 0 takes any free port. */
  port: number;
}

export const ANY_LOOPBACK_PORT: Address = { host: '127.0.0.1', port: 0 };

/** Reads `HOST:PORT` or `HOST` as a URL has it. Undefined unless the host is loopback. */
export function readLoopback(text: string): Address | undefined {
  const [, host, port = '0'] = /^(localhost|127\.0\.0\.1|\[::1\])(?::(\d{1,5}))?$/.exec(text.toLowerCase()) ?? [];
  return host === undefined || Number(port) > 65_535 ? undefined : { host, port: Number(port) };
}

/** The value of `--listen`. A bare port is one of 127.0.0.1. */
export function parseListen(text: string): Address {
  const address = readLoopback(text.replace(/^:?(\d+)$/, '127.0.0.1:$1'));
  if (address) return address;
  throw new Error(`takes HOST:PORT with a host of 127.0.0.1, localhost or [::1], not "${excerpt(text)}"`);
}
