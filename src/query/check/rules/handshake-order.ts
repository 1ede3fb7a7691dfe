import { META_PREFIX } from '../../../model/mcp/server.js';
import { asObject } from '../../../text/json.js';
import { excerpt } from '../../../text/text.js';
import type { Rule } from '../rule.js';

const ANY_TIME = /^(ping$|server\/discover$|_)/;

export const handshakeOrder = {
  id: 'handshake-order',
  level: 'warning',
  explanation: 'A request came before the handshake allowed it, or in MCP `initialize` came twice.',
  sections: { acp: 'initialization', mcp: '2025-11-25/basic/lifecycle#initialization' },
  needsEveryFrame: true,
  watchMessages(handshake) {
    const isMcp = handshake.connection.protocol === 'mcp';
    let stage: 'new' | 'asked' | 'answered' | 'ready' = 'new';
    let needsNone = false;
    return function* ({ kind, method, params, result, fromClient, frame }) {
      // A log or an HTTP session may have begun before its recording. A process that we saw start has not.
      if (needsNone || handshake.connection.command === null) return;
      needsNone = /^_?proxy\//.test(method) || `${META_PREFIX}protocolVersion` in asObject(params._meta);
      if (method === 'initialize' && kind === 'request') {
        if (stage === 'new') stage = 'asked';
        // A client of ACP may offer another version after the first.
        else if (isMcp && stage !== 'asked') yield 'the client sent initialize again; a connection is initialized once';
      } else if (method === 'initialize' && result) stage = isMcp && stage !== 'ready' ? 'answered' : 'ready';
      else if (method === 'notifications/initialized' && stage !== 'new') stage = 'ready';
      else if (kind === 'request' && !needsNone && stage !== 'ready' && !ANY_TIME.test(method)) {
        // A client that does not wait for the response has still sent its requests in order.
        if (fromClient && stage === 'asked') return;
        const awaited = stage === 'new' || !isMcp ? 'initialize' : 'notifications/initialized';
        yield `the ${frame.from} sent ${excerpt(method)} before ${awaited}, which must come first`;
      }
    };
  },
} as const satisfies Rule;
