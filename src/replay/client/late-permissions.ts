import type { CallEvidence, RunModel } from '../../model/run.js';
import { excerpt } from '../../text/text.js';

/** Names the live calls that went ahead before they asked for permission, beyond as many as did so in the recording. */
export function latePermissions(recorded: RunModel, live: RunModel): string[] {
  const known = recorded.calls.filter(askedLate).map(({ call }) => call.tool);
  const late = live.calls.filter(askedLate);
  if (late.length <= known.length) return [];
  // A tool may be known only by a title with a folder in it, so its name only chooses which calls to show.
  return late
    .toSorted((one, other) => Number(known.includes(one.call.tool)) - Number(known.includes(other.call.tool)))
    .slice(0, late.length - known.length)
    .map(
      ({ call }) => `The agent asked for permission only after call ${call.number}, ${excerpt(call.tool)}, went ahead`,
    );
}

/** A read is no sign, since an agent reads a file to show what it would change. */
function askedLate({ permissions: [asked], wire, unsent, report, reportEnd }: CallEvidence): boolean {
  const writes = (unsent?.requests ?? []).filter((entry) => entry.kind === 'file' && entry.action === 'write');
  const signs = [
    wire?.frames[0],
    report?.status === 'completed' ? reportEnd : undefined,
    ...[...writes, ...(unsent?.terminals ?? [])].map(({ frame }) => frame),
  ];
  return asked !== undefined && signs.some((frame) => frame !== undefined && frame < asked.frame);
}
