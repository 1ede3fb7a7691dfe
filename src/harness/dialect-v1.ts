import * as acp from '@agentclientprotocol/sdk';
import { asArray, asObject, asString } from '../text/json.js';
import type { Dialect, Services } from './dialect.js';
import { CLIENT_INFO } from './handshake.js';
import { settingsOf } from './settings.js';
import { readTextFile, writeTextFile } from './workspace.js';

export async function connectV1(stream: acp.Stream, { permission, workspace, terminals }: Services): Promise<Dialect> {
  const { agent, closed } = acp
    .client(CLIENT_INFO)
    .onRequest('session/request_permission', async ({ params: { sessionId, toolCall, options }, signal }) => {
      const { toolCallId, title = null } = toolCall;
      return { outcome: await permission({ sessionId, toolCallId, title, command: null, options }, signal) };
    })
    .onRequest('fs/read_text_file', ({ params }) => readTextFile(workspace(), params))
    .onRequest('fs/write_text_file', ({ params }) => writeTextFile(workspace(), params))
    .onRequest('terminal/create', ({ params }) => terminals.create(workspace(), params))
    .onRequest('terminal/output', ({ params }) => terminals.output(params.terminalId))
    .onRequest('terminal/wait_for_exit', ({ params }) => terminals.waitForExit(params.terminalId))
    .onRequest('terminal/kill', ({ params }) => terminals.kill(params.terminalId))
    .onRequest('terminal/release', ({ params }) => terminals.release(params.terminalId))
    .connect(stream);
  const { agentCapabilities: can, authMethods } = await agent.request('initialize', { protocolVersion: 1 });

  return {
    authMethods: (authMethods ?? []).map((method) => ({
      id: method.id,
      needsTerminal: 'type' in method && method.type === 'terminal',
    })),
    transports: { stdio: true, http: Boolean(can?.mcpCapabilities?.http), sse: Boolean(can?.mcpCapabilities?.sse) },
    closed,
    signIn: (methodId) => agent.request('authenticate', { methodId }),
    async openSession(cwd, mcpServers) {
      // The SDK does not check what an agent of v1 answers.
      const { sessionId, modes, configOptions } = asObject(await agent.request('session/new', { cwd, mcpServers }));
      return {
        id: asString(sessionId) ?? '',
        modes: asArray(asObject(modes).availableModes).flatMap((mode) => asString(asObject(mode).id) ?? []),
        settings: settingsOf(configOptions),
      };
    },
    closeSession: async (sessionId) => can?.sessionCapabilities?.close && agent.request('session/close', { sessionId }),
    setMode: (sessionId, modeId) => agent.request('session/set_mode', { sessionId, modeId }),
    async set(sessionId, configId, value) {
      const choice = typeof value === 'boolean' ? ({ type: 'boolean', value } as const) : { value };
      const response = await agent.request('session/set_config_option', { sessionId, configId, ...choice });
      return settingsOf(asObject(response).configOptions);
    },
    prompt: (sessionId, text) => agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] }),
    cancel: (sessionId) => agent.notify('session/cancel', { sessionId }),
  };
}
