import { type Address, parseUrl, readAddress } from '../../os/web/address.js';
import { maskUrl } from '../../store/masking/command-lines.js';
import { TapsError } from '../../text/errors.js';
import { excerpt } from '../../text/text.js';

/** The value of `--listen`. Unlike a page, a tap may listen on any interface. */
export function parseListen(text: string): Address {
  const address = readAddress(text);
  if (address) return address;
  throw new TapsError('USAGE', `the address to listen on must be HOST:PORT, not "${excerpt(text)}"`);
}

export function parseUpstream(text: string): URL {
  const url = parseUrl(text);
  if (url) return url;
  throw new TapsError('USAGE', `the server's URL must start with http:// or https://, not "${excerpt(maskUrl(text))}"`);
}
