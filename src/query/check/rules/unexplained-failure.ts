import { atReport, type Rule } from '../rule.js';
import { toolSchemaMismatch } from './tool-schema-mismatch.js';

export const unexplainedFailure = {
  id: 'unexplained-failure',
  level: 'warning',
  explanation: 'A call that succeeded on the wire was reported as an error. The client may have had its reasons.',
  *test({ calls, faultsOf }) {
    // A client refuses a result that breaks its tool's schema, which explains the failure that the agent reports.
    const refused = new Set(faultsOf(toolSchemaMismatch).map(({ call, frame }) => `${call} ${frame}`));
    for (const one of calls)
      if (one.failsForNoReason && !refused.has(`${one.call.number} ${one.wire?.endFrame}`))
        yield atReport(one, 'was reported as an error, and succeeded on the wire');
  },
} as const satisfies Rule;
