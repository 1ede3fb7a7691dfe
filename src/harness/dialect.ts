import * as acp from '@agentclientprotocol/sdk';
import { clientOffers } from '../protocol/acp.js';
import { asObject, asString } from '../text/json.js';
import { CLIENT_INFO } from './handshake.js';
import type { Terminals } from './terminals.js';
import { readTextFile, writeTextFile } from './workspace.js';

/** The SDK's client for one version of ACP, with what the agent said of itself in words that both versions share. */
export interface Dialect {
  version: 1 | 2;
  agent: {
    request(method: string, params: object): Promise<unknown>;
    notify(method: string, params: object): Promise<void>;
  };
  authMethods: { id: string; type?: string }[];
  /** The kinds of server that the agent takes. */
  transports: Record<string, unknown>;
  closesSessions: boolean;
  /** Resolves when the agent's output has ended. */
  closed: Promise<void>;
}

export interface PermissionQuestion extends Pick<acp.RequestPermissionRequest, 'sessionId' | 'options'> {
  toolCallId: string | null;
  title: string | null;
  /** v2 can say that the subject is a shell command. */
  command: string | null;
}

/** What the agent may ask of us. */
interface Services {
  permission(question: PermissionQuestion, signal: AbortSignal): Promise<acp.RequestPermissionOutcome>;
  workspace(): string;
  terminals: Terminals;
}

/** With `capabilities`, a request for what they do not offer is answered as by an editor that has no such method. */
export async function connectV1(stream: acp.Stream, services: Services, capabilities?: object): Promise<Dialect> {
  const { permission, workspace, terminals } = services;
  const offers = (method: string): boolean =>
    capabilities === undefined || clientOffers(asObject(capabilities), method);
  const client = acp
    .client(CLIENT_INFO)
    .onRequest('session/request_permission', async ({ params: { sessionId, toolCall, options }, signal }) => {
      const { toolCallId, title = null } = toolCall;
      return { outcome: await permission({ sessionId, toolCallId, title, command: null, options }, signal) };
    });
  if (offers('fs/read_text_file'))
    client.onRequest('fs/read_text_file', ({ params }) => readTextFile(workspace(), params));
  if (offers('fs/write_text_file'))
    client.onRequest('fs/write_text_file', ({ params }) => writeTextFile(workspace(), params));
  if (offers('terminal/create'))
    client
      .onRequest('terminal/create', ({ params }) => terminals.create(workspace(), params))
      .onRequest('terminal/output', ({ params }) => terminals.find(params).output())
      .onRequest('terminal/wait_for_exit', ({ params }) => terminals.find(params).ended)
      .onRequest('terminal/kill', ({ params }) => terminals.find(params).kill())
      .onRequest('terminal/release', ({ params }) => terminals.release(params));
  const { agent, closed } = client.connect(stream);
  const { agentCapabilities: can, authMethods } = await agent.request('initialize', { protocolVersion: 1 });
  const transports = { ...can?.mcpCapabilities, stdio: true };
  const closesSessions = Boolean(can?.sessionCapabilities?.close);
  return { version: 1, agent, authMethods: authMethods ?? [], transports, closesSessions, closed };
}

/** Few agents speak v2, so its half of the SDK is loaded only for them. */
export async function connectV2(stream: acp.Stream, { permission }: Services): Promise<Dialect> {
  const { client } = await import('@agentclientprotocol/sdk/experimental/v2');
  const { agent, closed } = client(CLIENT_INFO)
    .onRequest('session/request_permission', async ({ params: { sessionId, title, subject, options }, signal }) => {
      const { type, command, toolCall, toolCallId } = asObject(subject);
      const question = {
        sessionId,
        toolCallId: asString(asObject(toolCall).toolCallId ?? toolCallId) ?? null,
        title,
        command: type === 'command' ? String(command) : null,
        options: options as acp.PermissionOption[],
      };
      return { outcome: await permission(question, signal) };
    })
    .connect(stream);
  const answer = await agent.request('initialize', { protocolVersion: 2, info: CLIENT_INFO });
  const authMethods = (answer.authMethods ?? []).map(({ methodId, type }) => ({ id: methodId, type }));
  const { stdio, http } = answer.capabilities?.session?.mcp ?? {};
  return { version: 2, agent, authMethods, transports: { stdio, http }, closesSessions: true, closed };
}
