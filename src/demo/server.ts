import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

const BASE_PRICE = 5;
const PRICE_PER_KG = new Map([
  ['local', 2],
  ['regional', 3.5],
]);

const server = new McpServer({ name: 'shipping', version: '1.0.0' });

server.registerTool(
  'shipping_quote',
  {
    description: 'Quote the price of shipping a parcel.',
    inputSchema: { weight_kg: z.number().positive(), zone: z.string().describe('local or regional') },
    outputSchema: { amount: z.number(), currency: z.string() },
    annotations: { readOnlyHint: true },
  },
  ({ weight_kg, zone }) => {
    const rate = PRICE_PER_KG.get(zone);
    if (rate === undefined) return { isError: true, content: [{ type: 'text', text: `Unknown zone: ${zone}` }] };
    const amount = Math.round((BASE_PRICE + weight_kg * rate) * 100) / 100;
    return {
      content: [{ type: 'text', text: `${amount.toFixed(2)} USD` }],
      structuredContent: { amount, currency: 'USD' },
    };
  },
);

await server.connect(new StdioServerTransport());
