import { hasWholeSessions } from '../../../protocol/frame.js';
import { asObject, spell } from '../../../text/json.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

export const leakedTerminal = {
  id: 'leaked-terminal',
  level: 'warning',
  explanation: 'ACP v1: the agent ended its turn, and never released a terminal of that turn.',
  sections: { acp: 'v1/terminals#releasing-terminals' },
  *test({ agents }) {
    for (const { connection, log, version, unreadableUpdate } of agents) {
      if (version !== 1 || connection.live || !hasWholeSessions(connection) || unreadableUpdate !== undefined) continue;
      const held = new Map<string, (typeof log.records)[number]>();
      const lastEndings = new Map<string | null, number>();
      for (const record of log.records) {
        const { method, session, params, result, status, responseFrame } = record;
        if (method === 'terminal/create' && status === 'success')
          held.set(spell([session, asObject(result).terminalId]), record);
        if (method === 'terminal/release') held.delete(spell([session, params.terminalId]));
        if (method === 'session/prompt' && responseFrame !== null) lastEndings.set(session, responseFrame);
      }
      for (const { session, params, frame, responseFrame } of held.values()) {
        // An agent that was stopped within its turn had no chance to release.
        if ((lastEndings.get(session) ?? 0) < (responseFrame ?? 0)) continue;
        const message = `the agent never released the terminal of ${quote(params.command)}; without terminal/release the client keeps it and its process`;
        yield { message, frame, connection: connection.id, call: null };
      }
    }
  },
} as const satisfies Rule;
