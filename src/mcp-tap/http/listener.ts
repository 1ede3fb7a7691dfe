import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Recorder } from '../../shim/recorder.js';
import { codeOf, messageOf, TapsError } from '../../text/errors.js';
import type { Account } from './account.js';
import { isLoopback, isWildcard, type ListenAddress, withoutBrackets } from './addresses.js';
import { Connections } from './connections.js';
import { Forwarding, sendOwnResponse } from './forward.js';
import { refusalOf } from './guard.js';
import { MAX_HEADER_BYTES, Upstream } from './upstream.js';

export interface ListenerOptions {
  url: URL;
  listen: ListenAddress;
  mask: boolean;
  /** Starts the recording of another connection. */
  openRecorder(): Recorder;
}

export interface Listener {
  /** Where clients reach the tap, with no path. */
  origin: string;
  /** Drops the clients and ends the connections. The account says why, for requests that are still unanswered. */
  close(account: Account): void;
}

const LISTEN_PROBLEMS: Record<string, string> = {
  EADDRINUSE: 'the port is in use',
  EACCES: 'the port is not open to this user',
  EADDRNOTAVAIL: 'this machine has no such address',
};

/** Starts a recording reverse proxy for one server. This file is the entry of the `http-tap` bundle. */
export async function startListener({ url, listen, mask, openRecorder }: ListenerOptions): Promise<Listener> {
  // How long a request or an idle socket may last is for the two sides to decide.
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES });
  const refuse = (problem: string): TapsError =>
    new TapsError('USAGE', `cannot listen on ${listen.host}:${listen.port}: ${problem}`);
  try {
    await once(server.listen(listen.port, withoutBrackets(listen.host)), 'listening');
  } catch (error) {
    throw refuse(LISTEN_PROBLEMS[codeOf(error)] ?? messageOf(error));
  }
  const { port } = server.address() as AddressInfo;
  if (leadsBack(url, { ...listen, port })) {
    server.close();
    throw refuse("that is the server's own address");
  }

  const upstream = new Upstream(url);
  const connections = new Connections(openRecorder, mask);
  server.on('error', () => {});
  server.on('request', (request, response) => {
    const refusal = refusalOf(request, listen.host);
    if (refusal) return sendOwnResponse(response, refusal.status, refusal.reason);
    // No fault in one request may end the process: in acp-tap, that would end the agent.
    const carry = async (): Promise<void> => new Forwarding(request, response, upstream, connections).run();
    carry().catch(() => response.destroy());
  });
  return {
    origin: `http://${isWildcard(listen.host) ? '127.0.0.1' : listen.host}:${port}`,
    close(account) {
      connections.close(account);
      server.close().closeAllConnections();
      upstream.close();
    },
  };
}

function leadsBack(url: URL, { host, port }: ListenAddress): boolean {
  const isOwnHost = url.hostname === host || (isLoopback(url.hostname) && (isLoopback(host) || isWildcard(host)));
  return isOwnHost && Number(url.port || (url.protocol === 'https:' ? 443 : 80)) === port;
}
