import { editFaults } from '../edit-faults.js';
import type { Rule } from '../rule.js';

export const phantomEdit = {
  id: 'phantom-edit',
  level: 'error',
  explanation:
    'An edit was reported as a success, [its file did not change](changes.md#verdicts), and nothing could have undone it.',
  test: (run) => editFaults(run, 'phantom-edit'),
} as const satisfies Rule;
