// The shipping server, for clients of every revision: on stdio, or with `--http` at an address that it prints.
// Unlike the demo's tool, this one is not marked read-only, so that every agent asks before it calls.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';
import { SERVER, TOOL } from './plan.mjs';

function shipping() {
  const server = new McpServer({ name: SERVER, version: '1.0.0' });
  const inputSchema = z.object({ weight_kg: z.number(), zone: z.string() });
  server.registerTool(TOOL, { description: 'Quote the price of a parcel.', inputSchema }, ({ weight_kg, zone }) => {
    if (zone !== 'local') throw new Error(`Unknown zone: ${zone}`);
    return { content: [{ type: 'text', text: `${(5 + 2 * weight_kg).toFixed(2)} USD` }] };
  });
  return server;
}

if (process.argv.includes('--http')) {
  const http = createServer(toNodeHandler(createMcpHandler(shipping)));
  await once(http.listen(0, '127.0.0.1'), 'listening');
  console.log(`http://127.0.0.1:${http.address().port}/mcp`);
  process.stdin.resume().on('end', () => process.exit());
} else serveStdio(shipping);
