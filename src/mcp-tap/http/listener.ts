import type { IncomingMessage } from 'node:http';
import { type Address, isLoopback, isWildcard, parseUrl } from '../../os/web/address.js';
import type { RequestHandler } from '../../os/web/http-server.js';
import { sendText, startHttpServer } from '../../os/web/http-server.js';
import type { Protocol } from '../../protocol/frame.js';
import type { Recorder } from '../../shim/recorder.js';
import { messageOf, TapsError } from '../../text/errors.js';
import type { Account } from './connection.js';
import { Connections } from './connections.js';
import { Forwarding, type Tunnel } from './forward.js';
import { RequestLog } from './request-log.js';
import { MAX_HEADER_BYTES, Upstream } from './upstream.js';

export interface ListenerOptions {
  protocol: Protocol;
  url: URL;
  listen: Address;
  mask: boolean;
  /** Starts the recording of another connection. */
  openRecorder(): Recorder;
  /** Without a tunnel, no WebSocket passes. */
  tunnel?: Tunnel;
}

export interface Listener {
  /** Where clients reach the tap, with no path. */
  origin: string;
  /** Drops the clients and ends the connections. The account says why, for requests that are still unanswered. */
  close(account: Account): void;
}

/** How long a request or an idle socket may last is for the two sides to decide. */
const LIMITS = { requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES };

/** Starts a recording reverse proxy for one server. */
export async function startListener(options: ListenerOptions): Promise<Listener> {
  const { protocol, url, listen, mask, openRecorder, tunnel } = options;
  const name = `${protocol}-tap`;
  const refuse = (problem: unknown): never => {
    throw new TapsError('USAGE', `cannot listen on ${listen.host}:${listen.port}: ${messageOf(problem)}`);
  };
  const serve: RequestHandler = async (request, response) => {
    if (isFromForeignPage(request)) sendText(response, 403, `${name}: the request comes from a foreign Origin`);
    else await new Forwarding(new RequestLog(request, upstream, connections), response, tunnel).run();
  };
  const settings = { name, listen, takesWebSockets: Boolean(tunnel), ...LIMITS };
  const server = await startHttpServer(settings, serve).catch(refuse);
  if (leadsBack(url, { ...listen, port: server.port })) {
    void server.close();
    refuse("that is the server's own address");
  }

  const upstream = new Upstream(url);
  const connections = new Connections(protocol, openRecorder, mask);
  return {
    origin: server.origin,
    close(account) {
      connections.close(account);
      void server.close();
      upstream.close();
    },
  };
}

/** Any web page can aim a browser at a local port. Its images and scripts are fetched with no Origin. */
function isFromForeignPage({ headers }: IncomingMessage): boolean {
  if (headers.origin === undefined) return headers['sec-fetch-site'] === 'cross-site';
  const page = parseUrl(headers.origin);
  return !page || !(isLoopback(page.hostname) || page.origin === parseUrl(`http://${headers.host}`)?.origin);
}

function leadsBack(url: URL, { host, port }: Address): boolean {
  const isOwnHost = url.hostname === host || (isLoopback(url.hostname) && (isLoopback(host) || isWildcard(host)));
  return isOwnHost && Number(url.port || (url.protocol === 'https:' ? 443 : 80)) === port;
}
