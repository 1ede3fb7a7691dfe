import { excerptJson } from '../../../text/json.js';
import { atRequest, type Rule } from '../rule.js';

export const unreportedCall = {
  id: 'unreported-call',
  level: 'error',
  explanation: 'The agent sent a call, and never mentioned it.',
  *test({ calls }) {
    for (const one of calls)
      if (one.call.verdict === 'unreported')
        yield atRequest(one, `was sent with ${excerptJson(one.call.arguments)}, and never reported`);
  },
} as const satisfies Rule;
