import { quote } from '../message.js';
import type { Rule } from '../rule.js';

export const changedId = {
  id: 'changed-id',
  level: 'warning',
  explanation: 'A response has its request\'s id as another type, such as `"1"` for `1`.',
  sections: { mcp: 'basic#messages' },
  needsEveryFrame: true,
  watchMessages: () =>
    function* ({ step: { message, exchange }, frame }) {
      if (message.kind !== 'response' || !exchange) return;
      const asked = exchange.request.id;
      if ((typeof asked === 'string') !== (typeof message.id === 'string'))
        yield `the ${frame.from} answered id ${quote(asked)} as ${quote(message.id)}; a response must have the same id`;
    },
} as const satisfies Rule;
