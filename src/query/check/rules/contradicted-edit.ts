import { editFaults } from '../edit-faults.js';
import type { Rule } from '../rule.js';

export const contradictedEdit = {
  id: 'contradicted-edit',
  level: 'error',
  explanation:
    'A file changed, [certainly not as reported](changes.md#verdicts), and nothing else could have touched it.',
  test: (run) => editFaults(run, 'contradicted-edit'),
} as const satisfies Rule;
