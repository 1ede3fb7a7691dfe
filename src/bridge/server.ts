import { once } from 'node:events';
import type { Writable } from 'node:stream';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { packageVersion } from '../os/package-files.js';
import { TapsError } from '../text/errors.js';
import { excerpt } from '../text/text.js';
import { BridgedAgent } from './bridged-agent.js';
import type { BridgeSettings } from './settings.js';

/** Serves on our own stdin and on `output` until the input ends or `signal` aborts, and then ends every agent. */
export async function serveBridge(settings: BridgeSettings, output: Writable, signal: AbortSignal): Promise<void> {
  const connections = new Map<string, BridgedAgent>();
  const server = bridgeServer(settings, connections);
  const ended = once(process.stdin, 'end', { signal }).catch(() => {});
  await server.connect(new StdioServerTransport(process.stdin, output));
  await ended;
  await server.close();
  await Promise.all([...connections.values()].map((agent) => agent.close()));
}

const connectionId = z.string().min(1).max(100).describe('The id that you chose for the agent in initialize_client');
const flag = (description: string): z.ZodDefault<z.ZodBoolean> => z.boolean().default(false).describe(description);

const WAIT =
  'wait returns when the turn ends, an approval is pending, or it has taken long: then status is still "working"';

function result(value: object): CallToolResult {
  return { content: [{ type: 'text', text: JSON.stringify(value) }], structuredContent: { ...value } };
}

/** The bridge as an MCP server. Its agents all record into one run. What a tool throws reaches the client as a failed call. */
function bridgeServer(settings: BridgeSettings, connections: Map<string, BridgedAgent>): McpServer {
  const { agents, maxWaitMs, db, run } = settings;
  const server = new McpServer({ name: 'taps-bridge', version: packageVersion() });
  const find = (id: string): BridgedAgent => {
    const agent = connections.get(id);
    if (agent) return agent;
    const open = excerpt([...connections.keys()].join(', '), 500) || 'none; start one with initialize_client';
    throw new TapsError('USAGE', `There is no connection ${excerpt(id)}. Open: ${open}.`);
  };
  const close = (id: string, agent: BridgedAgent): Promise<void> => {
    if (connections.get(id) === agent) connections.delete(id);
    return agent.close();
  };

  server.registerTool(
    'initialize_client',
    {
      description: 'Start a coding agent in a folder, and open a session with it. Several can run at once.',
      inputSchema: z.strictObject({
        agent: z.enum([...agents.keys()]).describe('Which agent to start'),
        connectionId: connectionId.describe('An id of your choice, by which the other tools address this agent'),
        cwd: z.string().min(1).optional().describe("The folder that it works in. Default: the bridge's own"),
        env: z.record(z.string(), z.string()).optional().describe('Variables to add to its environment'),
        authMethodId: z.string().optional().describe('A way to sign in that the agent offers'),
        extraArgs: z.array(z.string()).optional().describe('Arguments to add to its command line'),
        toolApprovalMode: z
          .enum(['auto', 'manual'])
          .default('auto')
          .describe('auto allows what the agent asks for; manual holds each request for approve_tool_call'),
      }),
    },
    async (request, { signal }) => {
      const id = request.connectionId;
      if ((connections.get(id)?.state().status ?? 'dead') !== 'dead')
        throw new TapsError('USAGE', `The connection ${excerpt(id)} is in use. Close it, or choose another id.`);
      const agent = new BridgedAgent(request, settings);
      connections.set(id, agent);
      await agent.start(signal).catch(async (error: unknown) => {
        await close(id, agent);
        throw error;
      });
      return result({ ...agent.state(), run, db });
    },
  );

  server.registerTool(
    'send_prompt',
    {
      description: 'Send a prompt to an agent. It remembers earlier prompts until reset_session.',
      inputSchema: z.strictObject({
        connectionId,
        prompt: z.string().min(1).describe('What to tell the agent'),
        mode: z
          .enum(['wait', 'poll', 'interrupt'])
          .default('poll')
          .describe(`poll returns at once; interrupt first cancels the running turn, and then does the same; ${WAIT}`),
        preserveHistory: flag('Add to the response so far, instead of clearing it'),
      }),
    },
    async ({ connectionId, prompt, mode, preserveHistory }, { signal }) => {
      const agent = find(connectionId);
      await agent.send(prompt, { interrupt: mode === 'interrupt', preserveHistory });
      if (mode !== 'wait') return result(agent.state());
      await agent.wait(maxWaitMs, signal);
      return result(agent.read({ sinceLastRead: false, includeToolDetails: false }));
    },
  );

  server.registerTool(
    'read_response',
    {
      description: "Read an agent's answer, its tool calls, its status, and the requests that await approval.",
      inputSchema: z.strictObject({
        connectionId,
        mode: z.enum(['wait', 'poll']).default('poll').describe(`poll returns at once; ${WAIT}`),
        sinceLastRead: flag('Only new text, and tool calls that have changed'),
        includeToolDetails: flag('Include the input and output of each tool call'),
      }),
      annotations: { readOnlyHint: true },
    },
    async ({ connectionId, mode, ...options }, { signal }) => {
      const agent = find(connectionId);
      if (mode === 'wait') await agent.wait(maxWaitMs, signal);
      return result(agent.read(options));
    },
  );

  server.registerTool(
    'approve_tool_call',
    {
      description: 'Answer one of the pendingApprovals of an agent in manual mode. Then go on with read_response.',
      inputSchema: z.strictObject({
        connectionId,
        requestId: z.string().describe('From pendingApprovals'),
        action: z.enum(['approve', 'deny']),
        optionIndex: z
          .number()
          .int()
          .min(0)
          .optional()
          .describe("One of the request's options. Default: this time only"),
      }),
    },
    ({ connectionId, requestId, action, optionIndex }) => {
      const agent = find(connectionId);
      agent.approvals.answer(requestId, action, optionIndex);
      return result(agent.state());
    },
  );

  server.registerTool(
    'reset_session',
    {
      description:
        'Give an agent a new session with no memory of the last, without restarting it. Cancels a running turn.',
      inputSchema: z.strictObject({
        connectionId,
        cwd: z.string().min(1).optional().describe('The folder of the new session. Default: the same'),
      }),
    },
    async ({ connectionId, cwd }) => {
      const agent = find(connectionId);
      await agent.reset(cwd);
      return result(agent.state());
    },
  );

  server.registerTool(
    'list_connections',
    {
      description: 'List the agents, each with its status and pending approvals.',
      annotations: { readOnlyHint: true },
    },
    () => result({ connections: [...connections.values()].map((agent) => agent.state()), run, db }),
  );

  server.registerTool(
    'close_connection',
    { description: 'End an agent, and all that it started.', inputSchema: z.strictObject({ connectionId }) },
    async ({ connectionId }) => {
      await close(connectionId, find(connectionId));
      return result({ connectionId, status: 'closed' });
    },
  );
  return server;
}
