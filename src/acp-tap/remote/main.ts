import { type ListenerOptions, startListener } from '../../mcp-tap/http/listener.js';
import { runHttpTap } from '../../mcp-tap/http-tap.js';
import { Endpoint } from '../../mcp-tap/remote/endpoint.js';
import type { Host } from '../../mcp-tap/remote/host.js';
import { carryAndRecord, type Link } from '../../mcp-tap/remote/life.js';
import { readSettings, type Settings } from '../../mcp-tap/remote/settings.js';
import { exitWithUsage } from '../../shim/failed-start.js';
import { ownDestination } from '../../shim/lineage.js';
import type { HttpTapOptions, RemoteTapOptions } from '../../shim/options.js';
import { HttpLink } from './http-link.js';
import { WebSocketLink } from './websocket-link.js';
import { tunnelWebSocket } from './websocket-tunnel.js';

/** Runs `acp-tap` with a URL. This file is the entry of the `acp-remote` bundle. */
export function run(options: RemoteTapOptions | HttpTapOptions): Promise<never> {
  if ('mode' in options) return runOnStdio(options);
  const withWebSockets = (given: ListenerOptions) => startListener({ ...given, tunnel: tunnelWebSocket });
  return runHttpTap({ protocol: 'acp', destination: ownDestination, startListener: withWebSockets }, options);
}

async function runOnStdio(options: RemoteTapOptions): Promise<never> {
  let settings: Settings;
  try {
    settings = readSettings('acp', options);
  } catch (error) {
    return exitWithUsage('acp', ownDestination, error);
  }
  const connect = (host: Host): Link =>
    settings.url.protocol.startsWith('ws')
      ? new WebSocketLink(settings, host)
      : new HttpLink(new Endpoint(settings), host);
  return carryAndRecord({ protocol: 'acp', options, settings, destination: ownDestination, connect });
}
