import { randomUUID } from 'node:crypto';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import {
  acceptedContent,
  createMcpHandler,
  inputRequired,
  McpServer as ModernServer,
} from '@modelcontextprotocol/server';
import { z } from 'zod';
import { serve } from './http.js';

const text = (value) => ({ content: [{ type: 'text', text: value }] });
const confirmation = z.object({ confirm: z.boolean() });

export function classicServer() {
  const server = new McpServer({ name: 'classic', version: '1.0.0' });
  server.registerTool('echo', { inputSchema: { message: z.string() } }, ({ message }) => text(message));
  server.registerTool('fail', {}, () => ({ ...text('no'), isError: true }));
  server.registerTool('confirm', {}, async ({ requestId }) => {
    const requestedSchema = { type: 'object', properties: { confirm: { type: 'boolean' } } };
    const { action } = await server.server.elicitInput(
      { message: 'Sure?', requestedSchema },
      { relatedRequestId: requestId },
    );
    return text(action);
  });
  server.registerTool('poll', {}, ({ closeSSEStream }) => {
    closeSSEStream();
    return text('resumed');
  });
  return server;
}

/** Replays a stream's events in the order in which they were stored. */
export function eventStore() {
  const events = [];
  return {
    storeEvent: async (stream, message) => String(events.push({ stream, message })),
    async replayEventsAfter(lastId, { send }) {
      const { stream } = events[lastId - 1];
      for (let id = Number(lastId) + 1; id <= events.length; id++)
        if (events[id - 1].stream === stream) await send(String(id), events[id - 1].message);
      return stream;
    },
  };
}

/** Streamable HTTP with the 1.x SDK. */
export async function serveStreamable({ stateless = false, create = classicServer, ...options } = {}) {
  const sessions = new Map();
  const origin = await serve(async (request, reply) => {
    let transport = sessions.get(request.headers['mcp-session-id']);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: stateless ? undefined : randomUUID,
        onsessioninitialized: (id) => void sessions.set(id, transport),
        ...options,
      });
      await create().connect(transport);
    }
    await transport.handleRequest(request, reply);
  });
  return `${origin}/mcp`;
}

export async function serveLegacySse() {
  const sessions = new Map();
  const origin = await serve(async (request, reply) => {
    if (request.method === 'POST' && request.url === '/sse') return reply.writeHead(405).end();
    if (request.method === 'POST') return sessions.get(request.url.split('=')[1]).handlePostMessage(request, reply);
    const transport = new SSEServerTransport('/messages', reply);
    sessions.set(transport.sessionId, transport);
    await classicServer().connect(transport);
  });
  return `${origin}/sse`;
}

/** Revision 2026-07-28. `onWait` gets the abort signal of each call of `wait`. */
export async function serveModern(onWait = () => {}) {
  const handler = createMcpHandler(() => {
    const server = new ModernServer({ name: 'modern', version: '1.0.0' }, { capabilities: { tools: {} } });
    server.registerTool('echo', { inputSchema: z.object({ message: z.string() }) }, ({ message }) => text(message));
    server.registerTool('wait', {}, ({ mcpReq }) => new Promise(() => onWait(mcpReq.signal)));
    server.registerTool('deploy', { inputSchema: z.object({ env: z.string() }) }, ({ env }, { mcpReq }) => {
      if (acceptedContent(mcpReq.inputResponses, 'confirm', confirmation)?.confirm) return text(`deployed to ${env}`);
      const confirm = inputRequired.elicit({ message: `Deploy to ${env}?`, requestedSchema: confirmation });
      return inputRequired({ inputRequests: { confirm } });
    });
    return server;
  });
  return `${await serve(toNodeHandler(handler))}/mcp`;
}
