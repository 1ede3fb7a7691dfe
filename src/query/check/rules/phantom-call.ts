import { atReport, type Rule } from '../rule.js';

export const phantomCall = {
  id: 'phantom-call',
  level: 'error',
  explanation: 'The agent reports that a call was completed, and its server never got it.',
  *test({ calls }) {
    for (const one of calls)
      if (one.call.verdict === 'phantom') yield atReport(one, 'was reported as completed, and was never sent');
  },
} as const satisfies Rule;
