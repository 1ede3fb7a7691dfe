import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { unescape as percentDecoded } from 'node:querystring';
import { parseUrl, withoutBrackets } from '../../os/web/address.js';
import { opensWebSocket } from '../../os/web/upgrade.js';
import { endToEndHeaders, type Header, withHeader } from './headers.js';

/** This is shorter than servers commonly keep an idle socket, so that no socket is reused just as it closes. */
const IDLE_SOCKET_MS = 1500;
const UPGRADE_HEADERS: Header[] = [
  ['Connection', 'Upgrade'],
  ['Upgrade', 'websocket'],
];
export const MAX_HEADER_BYTES = 256 * 1024;

/** The one server that a tap can reach. The tap's paths are the server's paths. */
export class Upstream {
  readonly #url: URL;
  readonly #module: typeof http | typeof https;
  readonly #agent: http.Agent;

  /** A query and a password in the URL are added to the requests that lack them. */
  constructor(url: URL) {
    this.#url = url;
    this.#module = url.protocol === 'https:' ? https : http;
    this.#agent = new this.#module.Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS });
  }

  /** Whether a path, with any query, is that of the URL itself. */
  isEndpoint(target: string): boolean {
    const trimmed = (text: string): string => text.replace(/\/?(?:\?.*)?$/, '');
    return trimmed(target) === trimmed(this.#url.pathname);
  }

  /** The path and query to ask the server for. The tap's bare address stands for the URL. */
  targetOf(asked: string): string {
    const target = asked === '/' ? this.#url.pathname : asked;
    return this.isEndpoint(target) && !target.includes('?') ? target + this.#url.search : target;
  }

  /** Only the path comes from the client. Host and port are always the URL's, and no redirect is followed. */
  send(request: IncomingMessage): ClientRequest {
    const { host, hostname, port, origin, username, password } = this.#url;
    let headers = withHeader(endToEndHeaders(request), 'host', host);
    if (request.headers.origin === ownOrigin(request)) headers = withHeader(headers, 'origin', origin);
    if (request.headers['transfer-encoding']) headers.push(['Transfer-Encoding', 'chunked']);
    // With no extension there is no compression, so the messages can be read as they pass.
    if (opensWebSocket(request))
      headers = [...withHeader(headers, 'sec-websocket-extensions', undefined), ...UPGRADE_HEADERS];
    if ((username || password) && !request.headers.authorization) {
      const credentials = Buffer.from(percentDecoded(`${username}:${password}`));
      headers.push(['Authorization', `Basic ${credentials.toString('base64')}`]);
    }
    return this.#module.request({
      agent: this.#agent,
      host: withoutBrackets(hostname),
      port,
      method: request.method,
      path: this.targetOf(request.url ?? '/'),
      // Node also takes headers in their raw form, which its types leave out.
      headers: headers.flat() as unknown as http.OutgoingHttpHeaders,
      maxHeaderSize: MAX_HEADER_BYTES,
    });
  }

  /** Where an address that the server gave in answer to a request leads. Undefined if to another origin. */
  follow(reference: string, request: IncomingMessage): { target: string; forClient: string } | undefined {
    const asked = request.url ?? '/';
    const meant = parseUrl(reference, this.#url.origin + this.targetOf(asked));
    if (meant?.origin !== this.#url.origin) return undefined;
    const path = meant.pathname + meant.search;
    const throughTap = ownOrigin(request) + path + meant.hash;
    const understood = parseUrl(reference, ownOrigin(request) + asked)?.href === parseUrl(throughTap)?.href;
    return { target: this.targetOf(path), forClient: understood ? reference : throughTap };
  }

  close(): void {
    this.#agent.destroy();
  }
}

/** The tap's origin, as this client names it. */
function ownOrigin({ headers }: IncomingMessage): string {
  return `http://${headers.host}`;
}
