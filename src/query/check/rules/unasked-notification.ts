import { META_PREFIX } from '../../../model/mcp/server.js';
import { asObject, type JsonObject, spell } from '../../../text/json.js';
import { STATELESS } from '../mcp-schema.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

/** The field of a subscription that asks for each notification. */
const FILTERS = new Map([
  ['notifications/tools/list_changed', 'toolsListChanged'],
  ['notifications/prompts/list_changed', 'promptsListChanged'],
  ['notifications/resources/list_changed', 'resourcesListChanged'],
  ['notifications/resources/updated', 'resourceSubscriptions'],
]);

export const unaskedNotification = {
  id: 'unasked-notification',
  level: 'warning',
  explanation:
    'MCP 2026-07-28: a log message or a notice of change was not asked for, or came before its acknowledgement.',
  sections: { mcp: '2026-07-28/basic/patterns/subscriptions' },
  needsEveryFrame: true,
  watchMessages() {
    const subscriptions = new Map<string, { filter: JsonObject; isAcknowledged: boolean }>();
    let wantsLogs = false;
    return function* ({ method, params, revision, frame, step }) {
      const meta = asObject(params._meta);
      wantsLogs ||= meta[`${META_PREFIX}logLevel`] !== undefined;
      // Without a session, only its HTTP request tells one client's subscription from another's.
      const keyOf = (id: unknown): string => `${spell(frame.http?.request)} ${spell(id)}`;
      if (step.kind === 'request' && method === 'subscriptions/listen')
        subscriptions.set(keyOf(step.message.id), { filter: asObject(params.notifications), isAcknowledged: false });
      const id = meta[`${META_PREFIX}subscriptionId`];
      // Before a server has answered anything, only such an id shows that it speaks this revision.
      if (step.kind !== 'notification' || (revision ? revision < STATELESS : id === undefined)) return;
      if (method === 'notifications/message' && !wantsLogs) {
        const message = `the server sent a log message, though no request had ${META_PREFIX}logLevel`;
        yield { message, section: '2026-07-28/server/utilities/logging#per-request-log-level' };
      }

      const subscription = subscriptions.get(keyOf(id));
      if (subscription && method === 'notifications/subscriptions/acknowledged') subscription.isAcknowledged = true;
      const field = FILTERS.get(method);
      if (!field) return;
      if (!subscription)
        yield `the server sent ${method} with the subscriptionId ${quote(id)}; it needs that of a subscriptions/listen`;
      else if (!subscription.filter[field])
        yield `the server sent ${method} on a subscription that did not ask for ${field}`;
      else if (!subscription.isAcknowledged)
        yield `the server sent ${method} before notifications/subscriptions/acknowledged, which must come first`;
    };
  },
} as const satisfies Rule;
