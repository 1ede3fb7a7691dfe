import { excerptJson } from '../../../text/json.js';
import { atRequest, type Rule } from '../rule.js';

export const delegatedCall = {
  id: 'delegated-call',
  level: 'warning',
  explanation: 'A subagent sent a call that was never reported.',
  *test({ calls }) {
    for (const one of calls.filter(({ delegation }) => delegation)) {
      const sent = `was sent with ${excerptJson(one.call.arguments)}`;
      yield atRequest(one, `${sent} by the subagent of call ${one.delegation?.call}, and never reported`);
    }
  },
} as const satisfies Rule;
