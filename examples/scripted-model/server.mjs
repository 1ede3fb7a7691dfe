// Stands for your own MCP server.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

serveStdio(() => {
  const server = new McpServer({ name: 'shipping', version: '1.0.0' });
  const inputSchema = z.object({ weight_kg: z.number(), zone: z.string() });
  server.registerTool('shipping_quote', { description: 'Quote a parcel.', inputSchema }, ({ weight_kg, zone }) => {
    if (zone !== 'local') throw new Error(`Unknown zone: ${zone}`);
    return { content: [{ type: 'text', text: `${(5 + 2 * weight_kg).toFixed(2)} USD` }] };
  });
  return server;
});
