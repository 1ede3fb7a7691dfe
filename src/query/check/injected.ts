import { GARBAGE } from '../../model/garbage.js';
import type { RunModel } from '../../model/run.js';
import type { Finding } from './findings.js';

/** Returns the test of whether a finding would blame a server for what the harness did in its name. */
export function injectedInto({
  calls,
}: RunModel): (finding: Pick<Finding, 'rule' | 'connection' | 'frame' | 'message'>) => boolean {
  const hit = calls.flatMap(({ call: { fault, wire }, wire: sent }) =>
    fault && wire ? { fault, ...wire, endFrame: sent?.endFrame } : [],
  );
  return ({ rule, connection, frame, message }) =>
    hit.some((one) => {
      if (one.connection !== connection) return false;
      if (one.fault === 'garbage' && message.includes(GARBAGE)) return true;
      if (one.fault === 'garbage' && rule === 'unfinished-call') return one.frame === frame;
      // A crash also ends every other request that is open.
      if (one.fault === 'crash') return ['crashed-call', 'unfinished-call', 'unanswered-request'].includes(rule);
      if (one.fault === 'oversize') return rule === 'oversized-message' && one.endFrame === frame;
      return rule === 'unanswered-request' && one.frame === frame;
    });
}
