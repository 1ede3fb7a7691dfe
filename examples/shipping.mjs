// What the examples test: a client that asks an MCP server for a quote. Put your own code in its place.

import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const installed = dirname(createRequire(import.meta.url).resolve('agent-taps/package.json'));

/** The demo's server, and an agent that uses it. */
export const SERVER = join(installed, 'dist/demo/server.js');
export const AGENT = join(installed, 'dist/demo/agent.js');

export async function askForQuote({ command, args }, parcel) {
  const client = new Client({ name: 'checkout', version: '1.0.0' });
  await client.connect(new StdioClientTransport({ command, args }));
  await client.callTool({ name: 'shipping_quote', arguments: parcel });
  await client.close();
}
