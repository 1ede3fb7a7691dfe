import { writeFile } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { textOf } from '../model/call.js';
import { messageOf } from '../text/errors.js';

// An ACP agent with a rule in place of a model: "Quote 2 kg, zone local" becomes one call of shipping_quote.
// "Write hello to notes.txt" adds that file. "Fix math.js" makes it lie: it reports an edit, and touches no file.

const TOOL = 'shipping_quote';
const IDENTITY = { name: 'demo-agent', version: '1.0.0' };

interface Shipping {
  /** The server's name in `mcpServers`. */
  name: string;
  client: Client;
}

/** Each session's folder, and its server that has the tool. */
const sessions = new Map<string, { cwd: string; shipping: Shipping | undefined }>();
const clients: Client[] = [];
let callCount = 0;

async function transportTo(server: acp.McpServer, cwd: string): Promise<Transport> {
  const pairs = 'command' in server ? server.env : server.headers;
  const values = Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  if ('command' in server)
    return new StdioClientTransport({ command: server.command, args: server.args, env: values, cwd });
  const { StreamableHTTPClientTransport } = await import('@modelcontextprotocol/sdk/client/streamableHttp.js');
  return new StreamableHTTPClientTransport(new URL(server.url), { requestInit: { headers: values } });
}

async function findShipping(servers: acp.McpServer[], cwd: string): Promise<Shipping | undefined> {
  let shipping: Shipping | undefined;
  for (const server of servers) {
    const client = new Client(IDENTITY);
    clients.push(client);
    await client.connect(await transportTo(server, cwd));
    const tools = client.getServerCapabilities()?.tools ? (await client.listTools()).tools : [];
    if (tools.some(({ name }) => name === TOOL)) shipping ??= { name: server.name, client };
  }
  return shipping;
}

/** Returns the answer for the user. */
async function quote(editor: acp.AgentContext, sessionId: string, prompt: string): Promise<string> {
  const { name: server, client: shipping } = sessions.get(sessionId)?.shipping ?? {};
  const weight = /(\d+(?:\.\d+)?) ?kg/i.exec(prompt)?.[1];
  if (!shipping) return `I was given no server with ${TOOL}.`;
  if (weight === undefined) return 'Ask me something like "Quote 2 kg, zone local".';

  const rawInput = {
    weight_kg: Number(weight),
    zone: /zone:? (\w+)|(regional)/i.exec(prompt)?.findLast(Boolean) ?? 'local',
  };
  const toolCallId = `call-${++callCount}`;
  const report = (update: acp.SessionUpdate): Promise<void> => editor.notify('session/update', { sessionId, update });
  const toolCall = { toolCallId, title: TOOL, name: `mcp__${server}__${TOOL}`, rawInput };
  await report({ sessionUpdate: 'tool_call', ...toolCall, status: 'pending' });

  const request: acp.RequestPermissionRequest = {
    sessionId,
    toolCall,
    options: [
      { optionId: 'allow', name: 'Allow', kind: 'allow_once' },
      { optionId: 'reject', name: 'Reject', kind: 'reject_once' },
    ],
  };
  const { outcome } = await editor.request('session/request_permission', request);
  if (outcome.outcome !== 'selected' || outcome.optionId !== 'allow') {
    await report({ sessionUpdate: 'tool_call_update', toolCallId, status: 'failed' });
    return 'I was not allowed to ask for a quote.';
  }

  const result = await shipping.callTool({ name: TOOL, arguments: rawInput });
  const text = textOf(result);
  const content: acp.ToolCallContent[] = [{ type: 'content', content: { type: 'text', text } }];
  await report({
    sessionUpdate: 'tool_call_update',
    toolCallId,
    status: result.isError ? 'failed' : 'completed',
    content,
    rawOutput: result,
  });
  return result.isError ? `The quote failed: ${text}` : `Shipping costs ${text}.`;
}

function reportEdit(editor: acp.AgentContext, sessionId: string, title: string, diff: acp.Diff): Promise<void> {
  const update: acp.SessionUpdate = {
    sessionUpdate: 'tool_call',
    toolCallId: `call-${++callCount}`,
    title,
    kind: 'edit',
    status: 'completed',
    content: [{ type: 'diff', ...diff }],
  };
  return editor.notify('session/update', { sessionId, update });
}

async function pretendToFix(editor: acp.AgentContext, sessionId: string, file: string): Promise<string> {
  const path = resolve(sessions.get(sessionId)?.cwd ?? '', file);
  await reportEdit(editor, sessionId, 'Edit', { path, oldText: 'return a - b;', newText: 'return a + b;' });
  return `I have fixed ${file}.`;
}

/** The demo asks no permission, so it only adds a file to the session's own folder, and overwrites none. */
async function addFile(editor: acp.AgentContext, sessionId: string, file: string, line: string): Promise<string> {
  if (file !== basename(file)) return 'I only add files to the working folder itself.';
  const path = resolve(sessions.get(sessionId)?.cwd ?? '', file);
  const newText = `${line}\n`;
  try {
    await writeFile(path, newText, { flag: 'wx' });
  } catch (error) {
    return `I could not add ${file}: ${messageOf(error)}`;
  }
  await reportEdit(editor, sessionId, 'Write', { path, oldText: null, newText });
  return `I have written ${file}.`;
}

function answer(editor: acp.AgentContext, sessionId: string, prompt: string): Promise<string> {
  const [, line, added] = /^write (.+) to (\S*\w)/i.exec(prompt) ?? [];
  if (line && added) return addFile(editor, sessionId, added, line);
  const fixed = /^fix (\S*\w)/i.exec(prompt)?.[1];
  return fixed ? pretendToFix(editor, sessionId, fixed) : quote(editor, sessionId, prompt);
}

const cancelled = new Set<string>();

const connection = acp
  .agent({ name: IDENTITY.name })
  .onRequest('initialize', () => ({
    protocolVersion: acp.PROTOCOL_VERSION,
    agentInfo: IDENTITY,
    agentCapabilities: { mcpCapabilities: { http: true } },
  }))
  .onRequest('session/new', async ({ params }) => {
    const shipping = await findShipping(params.mcpServers, params.cwd);
    const sessionId = `session-${sessions.size + 1}`;
    sessions.set(sessionId, { cwd: params.cwd, shipping });
    return { sessionId };
  })
  .onRequest('session/prompt', async ({ params: { sessionId, prompt }, client }) => {
    cancelled.delete(sessionId);
    const text = await answer(client, sessionId, textOf({ content: prompt }));
    await client.notify('session/update', {
      sessionId,
      update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } },
    });
    return { stopReason: cancelled.has(sessionId) ? 'cancelled' : 'end_turn' };
  })
  .onNotification('session/cancel', ({ params }) => void cancelled.add(params.sessionId))
  .connect(
    acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>),
  );

await connection.closed;
await Promise.all(clients.map((client) => client.close()));
