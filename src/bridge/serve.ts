import { once } from 'node:events';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { Bridge, type BridgeSettings } from './bridge.js';
import { bridgeServer } from './tools.js';

/** Serves on our own stdin and stdout until the input ends or `signal` aborts, and then ends every agent. */
export async function serveBridge(settings: BridgeSettings, signal: AbortSignal): Promise<void> {
  const bridge = new Bridge(settings);
  const server = bridgeServer(bridge);
  const ended = once(process.stdin, 'end', { signal }).catch(() => {});
  await server.connect(new StdioServerTransport());
  await ended;
  await server.close();
  await bridge.closeAll();
}
