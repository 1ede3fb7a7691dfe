import type { McpServer, PermissionOption, Stream } from '@agentclientprotocol/sdk';
import * as acp from '@agentclientprotocol/sdk/experimental/v2';
import { asObject, asString } from '../text/json.js';
import type { Dialect, PermissionQuestion, Services } from './dialect.js';
import { CLIENT_INFO } from './handshake.js';
import { settingsOf } from './settings.js';

export async function connectV2(stream: Stream, { permission }: Services): Promise<Dialect> {
  const { agent, closed } = acp
    .client(CLIENT_INFO)
    .onRequest('session/request_permission', async ({ params, signal }) => ({
      outcome: await permission(questionOf(params), signal),
    }))
    .connect(stream);
  const { capabilities, authMethods } = await agent.request('initialize', { protocolVersion: 2, info: CLIENT_INFO });
  const mcp = capabilities?.session?.mcp;

  const set: Dialect['set'] = async (sessionId, configId, value) => {
    const choice =
      typeof value === 'boolean' ? ({ type: 'boolean', value } as const) : ({ type: 'id', value } as const);
    const response = await agent.request('session/set_config_option', { sessionId, configId, ...choice });
    return settingsOf(response.configOptions);
  };
  return {
    authMethods: (authMethods ?? []).map(({ methodId, type }) => ({
      id: methodId,
      needsTerminal: type === 'terminal',
    })),
    transports: { stdio: Boolean(mcp?.stdio), http: Boolean(mcp?.http) },
    closed,
    signIn: (methodId) => agent.request('auth/login', { methodId }),
    async openSession(cwd, servers) {
      const { sessionId, configOptions } = await agent.request('session/new', {
        cwd,
        mcpServers: servers.map(entryOf),
      });
      return { id: sessionId, modes: [], settings: settingsOf(configOptions) };
    },
    closeSession: (sessionId) => agent.request('session/close', { sessionId }),
    setMode: (sessionId, modeId) => set(sessionId, 'mode', modeId),
    set,
    prompt: (sessionId, text) => agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] }),
    cancel: (sessionId) => agent.notify('session/cancel', { sessionId }),
  };
}

function entryOf(server: McpServer): acp.McpServer {
  return 'command' in server ? { type: 'stdio', ...server } : { ...server, type: 'http' };
}

function questionOf({ sessionId, title, subject, options }: acp.RequestPermissionRequest): PermissionQuestion {
  const { type, command, toolCall, toolCallId } = asObject(subject);
  return {
    sessionId,
    toolCallId: asString(asObject(toolCall).toolCallId ?? toolCallId) ?? null,
    title,
    command: type === 'command' ? String(command) : null,
    options: options as PermissionOption[],
  };
}
