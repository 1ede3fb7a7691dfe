import { once } from 'node:events';
import { createServer, type RequestListener, type ServerOptions, type ServerResponse } from 'node:http';
import { type AddressInfo, isIP } from 'node:net';
import { hostname as ownHostname } from 'node:os';
import { codeOf, messageOf } from '../../text/errors.js';
import { type Address, ANY_LOOPBACK_PORT, isLoopback, isWildcard, parseUrl, withoutBrackets } from './address.js';
import { serveWebSockets } from './upgrade.js';

export interface HttpServer {
  /** Where clients reach the server, with no path. */
  origin: string;
  port: number;
  /** Drops the clients at once, and resolves when the port is free. */
  close(): Promise<void>;
}

export interface HttpServerOptions extends ServerOptions {
  /** The server's name, with which each refusal of the host guard starts. */
  name: string;
  listen?: Address;
  takesWebSockets?: boolean;
}

export type RequestHandler = (...args: Parameters<RequestListener>) => Promise<unknown>;

const LISTEN_PROBLEMS: Record<string, string> = {
  EADDRINUSE: 'the port is in use',
  EACCES: 'the port is not open to this user',
  EADDRNOTAVAIL: 'this machine has no such address',
};

/**
 * Listens, on loopback unless told otherwise, and passes on the requests that name this server. Rejects with the bare cause.
 * If `serve` fails, only that request is dropped: in acp-tap, the end of the process would end the agent.
 */
export async function startHttpServer(options: HttpServerOptions, serve: RequestHandler): Promise<HttpServer> {
  const { name, listen: { host, port: wanted } = ANY_LOOPBACK_PORT, takesWebSockets, ...settings } = options;
  const guarded: RequestListener = (request, response) => {
    if (!request.url?.startsWith('/')) sendText(response, 400, `${name}: this is no general proxy: ask for a path`);
    else if (isOwnHost(request.headers.host, host)) serve(request, response).catch(() => response.destroy());
    else sendText(response, 403, `${name}: the Host header names another host`);
  };
  const server = createServer(settings, guarded);
  if (takesWebSockets) serveWebSockets(server, guarded);
  server.on('error', () => {}).listen(wanted, host === 'localhost' ? '127.0.0.1' : withoutBrackets(host));
  await once(server, 'listening').catch((error: unknown) => {
    throw new Error(LISTEN_PROBLEMS[codeOf(error)] ?? messageOf(error));
  });
  const { port } = server.address() as AddressInfo;
  return {
    origin: `http://${isWildcard(host) ? '127.0.0.1' : host}:${port}`,
    port,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

/**
 * Any web page can rebind its own name to a local address, so the `Host` header must name us. Any port may stand in it,
 * so that a forwarded one works. A server on every interface also answers to addresses, and to names that are not public.
 */
export function isOwnHost(header: string | undefined, listenHost: string): boolean {
  const name = /[/\\@?#]/.test(header ?? '/') ? undefined : parseUrl(`http://${header}`)?.hostname;
  if (name === undefined) return false;
  if (isLoopback(name) || name === listenHost) return true;
  const isPrivate = /^[^.]+$|\.internal$/.test(name) || name === ownHostname().toLowerCase();
  return isWildcard(listenHost) && (isPrivate || isIP(name) !== 0);
}

export function sendText(response: ServerResponse, status: number, line: string): void {
  response.writeHead(status, { 'Content-Type': 'text/plain; charset=utf-8', 'X-Content-Type-Options': 'nosniff' });
  response.end(`${line}\n`);
}
