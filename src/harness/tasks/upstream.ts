import { EventEmitter, once } from 'node:events';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { packageVersion } from '../../os/package-files.js';
import { startHttpServer } from '../../os/web/http-server.js';
import { asObject } from '../../text/json.js';
import { INSTRUCTIONS, type ServedTool } from './tools.js';

/** The MCP server itself, on a loopback port that only the tap is told. */
export interface Upstream {
  url: string;
  /** Requests are held until this is called. */
  open(): void;
  close(): Promise<void>;
}

/**
 * Starts a server for these tools. It keeps no sessions, so clients of any revision may come and go, and all see the
 * same tools.
 */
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

  const gate = new EventEmitter();
  const opened = once(gate, 'open');
  const serve = toNodeHandler(handler);
  const http = await startHttpServer({ name }, (request, response) => opened.then(() => serve(request, response)));

  return {
    url: `${http.origin}/mcp`,
    open: () => void gate.emit('open'),
    async close() {
      const closed = http.close();
      closing.abort();
      await Promise.all([handler.close(), closed]);
    },
  };
}
