import { asObject } from '../../../text/json.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

export const unannouncedCall = {
  id: 'unannounced-call',
  level: 'warning',
  explanation:
    'ACP v1: legal, but clients drop a `tool_call_update` for a call that no `tool_call` began, or show an error.',
  sections: { acp: 'v1/tool-calls#updating' },
  needsEveryFrame: true,
  watchMessages() {
    // Only a session that began here is known in full.
    const sessions = new Map<string | undefined, Set<unknown>>();
    return function* ({ method, params, session, result, update, version }) {
      if (version !== 1) return;
      if (method === 'session/new' && result) sessions.set(session, new Set());
      const calls = sessions.get(session);
      const id = method === 'session/request_permission' ? asObject(params.toolCall).toolCallId : update.toolCallId;
      if (!calls || typeof id !== 'string' || calls.has(id)) return;
      calls.add(id);
      if (update.sessionUpdate === 'tool_call_update')
        yield `the agent updated call ${quote(id)}, which no tool_call began; that is legal, but clients drop such an update or show an error`;
    };
  },
} as const satisfies Rule;
