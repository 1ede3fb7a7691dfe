import type { Rule } from '../rule.js';

// In ACP v2 the schema asks for an option, so there it is an invalid message.
export const emptyOptions = {
  id: 'empty-options',
  level: 'warning',
  explanation: 'ACP v1: legal, but a request for permission with no options can only be cancelled.',
  sections: { acp: 'v1/tool-calls#requesting-permission' },
  watchMessages: () =>
    function* ({ kind, method, params: { options }, version }) {
      const isQuestion = kind === 'request' && method === 'session/request_permission';
      if (isQuestion && version === 1 && Array.isArray(options) && options.length === 0)
        yield 'the agent asked for permission with no options; that is legal before ACP v2, but the user needs at least one to allow or reject the call';
    },
} as const satisfies Rule;
