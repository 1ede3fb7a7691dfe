import { type Address, parseUrl, readAddress } from '../../os/web/address.js';
import type { Protocol } from '../../protocol/frame.js';
import { maskUrl } from '../../store/masking/command-lines.js';
import { TapsError } from '../../text/errors.js';
import { excerpt } from '../../text/text.js';

/** The value of `--listen`. Unlike a page, a tap may listen on any interface. */
export function parseListen(text: string): Address {
  const address = readAddress(text);
  if (address) return address;
  throw new TapsError('USAGE', `the address to listen on must be HOST:PORT, not "${excerpt(text)}"`);
}

/** A WebSocket begins as a request of HTTP, so that is the scheme of the result. */
export function parseUpstream(text: string, protocol: Protocol = 'mcp'): URL {
  const url = parseUrl(protocol === 'acp' ? text.replace(/^ws/i, 'http') : text);
  if (url) return url;
  const schemes = protocol === 'acp' ? 'http://, https://, ws:// or wss://' : 'http:// or https://';
  throw new TapsError('USAGE', `the server's URL must start with ${schemes}, not "${excerpt(maskUrl(text))}"`);
}
