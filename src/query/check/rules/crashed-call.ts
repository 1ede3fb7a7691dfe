import { atRequest, type Rule } from '../rule.js';

export const crashedCall = {
  id: 'crashed-call',
  level: 'error',
  explanation: 'A server or agent died with a call open. The message has its exit status and its last stderr.',
  *test({ calls }) {
    for (const one of calls) if (one.death?.isCertain) yield atRequest(one, `never ended: ${one.death.message}`);
  },
} as const satisfies Rule;
