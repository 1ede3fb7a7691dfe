import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { localhostHostValidation, toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { packageVersion } from '../../shim/version.js';
import { asObject } from '../../text/json.js';
import { INSTRUCTIONS, type ServedTool } from './tools.js';

/** The MCP server itself, on a loopback port that only the tap is told. */
export interface Upstream {
  url: string;
  /** Requests are held until this is called. */
  open(): void;
  close(): Promise<void>;
}

/** It keeps no sessions, so clients of any revision may come and go, and all see the same tools. */
export async function startUpstream(name: string, tools: ServedTool[]): Promise<Upstream> {
  const closing = new AbortController();
  const version = packageVersion();
  const handler = createMcpHandler(() => {
    const server = new McpServer(
      { name, version },
      { instructions: INSTRUCTIONS, capabilities: { tools: { listChanged: false } } },
    );
    for (const { name: tool, answer, ...definition } of tools) {
      server.registerTool(tool, definition, (args, { mcpReq }) =>
        answer(asObject(args), AbortSignal.any([mcpReq.signal, closing.signal])),
      );
    }
    return server;
  });

  let open = (): void => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  const [isLocal, serve] = [localhostHostValidation(), toNodeHandler(handler)];
  const http = createServer((request, response) => {
    if (isLocal(request, response)) void opened.then(() => serve(request, response));
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`,
    open,
    async close() {
      const closed = once(http.close(), 'close');
      http.closeAllConnections();
      closing.abort();
      await Promise.all([handler.close(), closed]);
    },
  };
}
