import { atReport, type Rule } from '../rule.js';

export const phantomCall = {
  id: 'phantom-call',
  level: 'error',
  explanation: 'A call was reported as a success, and its server never got it.',
  *test({ calls }) {
    for (const one of calls)
      if (one.call.verdict === 'phantom') yield atReport(one, 'was reported as a success, and was never sent');
  },
} as const satisfies Rule;
