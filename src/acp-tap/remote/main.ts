import { type ListenerOptions, startListener } from '../../mcp-tap/http/listener.js';
import { runHttpTap } from '../../mcp-tap/http-tap.js';
import { Endpoint } from '../../mcp-tap/remote/endpoint.js';
import type { Host } from '../../mcp-tap/remote/host.js';
import { carryAndRecord, type Link } from '../../mcp-tap/remote/life.js';
import type { Settings } from '../../mcp-tap/remote/settings.js';
import { ownDestination } from '../../shim/lineage.js';
import type { HttpTapOptions, RemoteTapOptions } from '../../shim/options.js';
import { HttpLink } from './http-link.js';
import { WebSocketLink } from './websocket-link.js';
import { tunnelWebSocket } from './websocket-tunnel.js';

/** Runs `acp-tap` with a URL. This file is the entry of the `acp-remote` bundle. */
export function run(options: RemoteTapOptions | HttpTapOptions): Promise<never> {
  if ('mode' in options) return carryAndRecord({ protocol: 'acp', options, destination: ownDestination, connect });
  const withWebSockets = (given: ListenerOptions) => startListener({ ...given, tunnel: tunnelWebSocket });
  return runHttpTap({ protocol: 'acp', destination: ownDestination, startListener: withWebSockets }, options);
}

function connect(host: Host, settings: Settings): Link {
  const isWebSocket = settings.url.protocol.startsWith('ws');
  return isWebSocket ? new WebSocketLink(settings, host) : new HttpLink(new Endpoint(settings), host);
}
