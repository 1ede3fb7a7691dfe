import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

/** Uses a server through the official 1.x client, and closes it. */
export async function withClient({ command, args }, use) {
  const client = new Client({ name: 'test', version: '1.0.0' });
  await client.connect(new StdioClientTransport({ command, args, stderr: 'ignore' }), { timeout: 120_000 });
  try {
    return await use(client);
  } finally {
    await client.close();
  }
}
