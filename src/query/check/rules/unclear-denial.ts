import type { Rule } from '../rule.js';
import { breachesIn } from './ran-after-denial.js';

export const unclearDenial = {
  id: 'unclear-denial',
  level: 'warning',
  explanation: 'A denied call may have gone ahead. Its verdict is open.',
  test: (run) => breachesIn(run, ({ doubt }) => Boolean(doubt)),
} as const satisfies Rule;
