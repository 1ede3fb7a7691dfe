import type { CallEvidence, RunModel } from '../../model/run.js';
import { canonicalJson } from '../../text/json.js';
import { append } from '../../text/lists.js';
import { excerpt } from '../../text/text.js';
import { PERMISSION } from './answers.js';
import type { Plan } from './plan.js';

/** Names the live calls that did not wait for permission before they went ahead, though the same recorded call did. */
export function latePermissions(plan: Pick<Plan, 'baseline' | 'withCommonFolders'>, live: RunModel): string[] {
  const countIn = ({ exchanges }: RunModel): number => exchanges.filter(({ method }) => method === PERMISSION).length;
  // The conversation has told of a request that is gone or new.
  if (countIn(live) !== countIn(plan.baseline)) return [];
  const keyOf = ({ call }: CallEvidence): string => plan.withCommonFolders(canonicalJson([call.tool, call.arguments]));
  const recorded = new Map<string, boolean[]>();
  for (const one of plan.baseline.calls) append(recorded, keyOf(one), askedFirst(one));
  return live.calls
    .filter((one) => recorded.get(keyOf(one))?.shift() && !askedFirst(one))
    .map(({ call }) => `The agent no longer asked for permission before call ${call.number}, ${excerpt(call.tool)}`);
}

/** A read is no sign of going ahead, since an agent reads a file to show what it would change. */
function askedFirst({ permissions: [asked], wire, unsent, report, reportEnd }: CallEvidence): boolean {
  const writes = (unsent?.requests ?? []).filter((entry) => entry.kind === 'file' && entry.action === 'write');
  const signs = [
    report?.status === 'completed' ? reportEnd : undefined,
    ...[...writes, ...(unsent?.terminals ?? [])].map(({ frame }) => frame),
  ];
  if (!asked) return false;
  // A server's tap has its own clock, so its request may seem to come just before the answer that allowed it.
  if ((wire?.frames[0] ?? asked.frame) < asked.frame) return false;
  return !signs.some((frame) => frame !== undefined && frame < (asked.endFrame ?? asked.frame));
}
