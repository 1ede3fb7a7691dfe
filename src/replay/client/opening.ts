import { LATEST_PROTOCOL_VERSION } from '@modelcontextprotocol/sdk/types.js';
import { OPENS_SESSION, sessionIdOf } from '../../protocol/acp.js';
import type { Response } from '../../protocol/message.js';
import { packageVersion } from '../../shim/version.js';
import type { JsonObject } from '../../text/json.js';
import { acpVersionOf, isClientRequest, type Recorded } from '../recorded.js';
import { versionOf } from '../server/matching.js';
import type { LiveValues } from './live-values.js';
import type { Plan } from './plan.js';

interface LiveSide {
  ask(method: string, params: JsonObject): Promise<Response>;
  notify(method: string): void;
}

/** A log may start after the handshake, and within a session. This sends what must have come before it. */
export async function supplyOpening(
  plan: Plan,
  messages: Recorded[],
  values: LiveValues,
  live: LiveSide,
): Promise<void> {
  const requests = messages.filter(isClientRequest);
  // Requests of the revisions without a handshake name their version too.
  if (requests.some((request) => request.method === 'initialize' || versionOf(request) !== undefined)) return;
  const info = { name: 'taps-replay', version: packageVersion() };
  if (plan.party.protocol === 'mcp') {
    await live.ask('initialize', { protocolVersion: LATEST_PROTOCOL_VERSION, capabilities: {}, clientInfo: info });
    return live.notify('notifications/initialized');
  }

  const protocolVersion = acpVersionOf(messages);
  const clientCapabilities = { fs: { readTextFile: true, writeTextFile: true }, terminal: true };
  const identity = protocolVersion >= 2 ? { info, capabilities: {} } : { clientInfo: info, clientCapabilities };
  await live.ask('initialize', { protocolVersion, ...identity });
  const openings = requests.filter(({ method }) => OPENS_SESSION.test(method));
  const opened = new Set(openings.map((request) => sessionIdOf(request.response ?? request)));
  for (const sessionId of new Set(requests.map((request) => sessionIdOf(request)))) {
    if (sessionId === undefined || opened.has(sessionId)) continue;
    values.learn({ sessionId }, (await live.ask('session/new', { cwd: plan.cwd, mcpServers: [] })).result);
  }
}
