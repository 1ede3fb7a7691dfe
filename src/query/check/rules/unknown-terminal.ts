import { excerpt } from '../../../text/text.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

export const unknownTerminal = {
  id: 'unknown-terminal',
  level: 'warning',
  explanation: 'ACP v1: the agent used a terminal that it had released, or never had.',
  sections: { acp: 'v1/terminals#releasing-terminals' },
  needsEveryFrame: true,
  watchMessages() {
    const states = new Map<unknown, 'open' | 'released'>();
    return function* ({ kind, method, params, result, version }) {
      if (version !== 1 || !method.startsWith('terminal/')) return;
      if (method === 'terminal/create' && result) states.set(result.terminalId, 'open');
      const { terminalId } = params;
      if (typeof terminalId !== 'string') return;
      const state = states.get(terminalId);
      if (kind === 'request' && state !== 'open')
        yield `the agent sent ${excerpt(method)} for terminal ${quote(terminalId)}, which ${state ? 'it had released' : 'the client never made'}; an id holds from terminal/create to terminal/release`;
      if (method === 'terminal/release' && result && state) states.set(terminalId, 'released');
    };
  },
} as const satisfies Rule;
