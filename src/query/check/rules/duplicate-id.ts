import { hasMask } from '../../../model/masks.js';
import { getOrAdd } from '../../../text/lists.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

interface KnownCall {
  title: unknown;
  /** Some agents update a call before its `tool_call`. */
  isAnnounced: boolean;
  hasEnded: boolean;
}

export const duplicateId = {
  id: 'duplicate-id',
  level: 'warning',
  explanation: 'Two sessions, two calls or two prompts of ACP got the same id.',
  sections: { acp: 'session-setup#session-id' },
  needsEveryFrame: true,
  watchMessages() {
    const made = new Set<string>();
    const sessions = new Map<string, { calls: Map<unknown, KnownCall>; prompts: Map<unknown, unknown> }>();
    return function* ({ method, params, session, result, update, version }) {
      if (session === undefined || hasMask(session)) return;
      if (typeof result?.sessionId === 'string' && (method === 'session/new' || method === 'session/fork')) {
        if (made.has(session)) yield `the agent gave a second session the id ${quote(session)}; each needs its own`;
        made.add(session);
        sessions.delete(session);
      }
      if (method === 'session/delete' && result) made.delete(session);
      // Loading a session sends its calls again.
      if (method === 'session/load' && !result) sessions.delete(session);
      const { calls, prompts } = getOrAdd(sessions, session, () => ({ calls: new Map(), prompts: new Map() }));

      if (version === 2 && method === 'session/prompt' && typeof result?.messageId === 'string') {
        const { messageId } = result;
        const isRetry = params.idempotencyKey && prompts.get(messageId) === params.idempotencyKey;
        if (prompts.has(messageId) && !isRetry)
          yield {
            message: `the agent gave a second prompt the messageId ${quote(messageId)}; each needs its own`,
            section: 'v2/prompt-lifecycle#message-ids',
          };
        prompts.set(messageId, params.idempotencyKey);
      }

      const { sessionUpdate, toolCallId, title, status } = update;
      if (version !== 1 || typeof toolCallId !== 'string') return;
      const hasEnded = status === 'completed' || status === 'failed';
      const earlier = calls.get(toolCallId);
      // Agents announce a call again to say more of it. One that had ended, and now starts or is other work, is a second.
      if (
        sessionUpdate === 'tool_call' &&
        earlier?.isAnnounced &&
        earlier.hasEnded &&
        (!hasEnded || title !== earlier.title)
      )
        yield {
          message: `the agent began a second call with the id ${quote(toolCallId)}; an id must be unique within its session`,
          section: 'v1/tool-calls#creating',
        };
      calls.set(toolCallId, {
        title: title ?? earlier?.title,
        isAnnounced: sessionUpdate === 'tool_call' || earlier?.isAnnounced === true,
        hasEnded: hasEnded || (sessionUpdate !== 'tool_call' && !status && earlier?.hasEnded === true),
      });
    };
  },
} as const satisfies Rule;
