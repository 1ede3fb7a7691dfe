import { append } from '../../text/lists.js';
import { membersOf } from '../arguments/values.js';
import type { Entry } from '../session.js';
import { answerFrameOf } from './denials.js';
import type { ReportedCall } from './sides.js';

/** Notes on each denied delegation where a subagent that no other call accounts for began to work all the same. */
export function markDeniedDelegations(reports: ReportedCall[]): void {
  const delegations = reports.filter(({ claims }) => claims.role === 'delegate' || claims.mayDelegate);
  if (!delegations.some(({ denied }) => denied)) return;
  const byParentId = new Map<unknown, ReportedCall[]>();
  for (const reported of reports) for (const id of parentIdsOf(reported)) append(byParentId, id, reported);

  for (const reported of delegations) {
    const { report, denied, permissions, latest } = reported;
    const asked = permissions.at(-1);
    if (!denied || !asked) continue;
    const below = (byParentId.get(report.entry.toolCallId) ?? []).filter(
      (one) => one.report.session === report.session && one.start < latest,
    );
    const frames = [...below.map(({ start }) => start), ...workOfSpareSessions(reported, delegations)];
    reported.subagentFrame = frames.find((frame) => frame > answerFrameOf(asked));
  }
}

/** The frames of work in the sessions that began after a delegation, if its turn's other delegations are too few for them. */
function workOfSpareSessions({ report, agent, start }: ReportedCall, delegations: ReportedCall[]): number[] {
  const working = report.session.entries.flatMap((entry) => {
    if (entry.kind !== 'subagent' || entry.turn !== report.entry.turn) return [];
    const work = agent.sessions.get(entry.session)?.session.entries.filter(isWork) ?? [];
    return work.length > 0 ? { begun: entry.frame, work } : [];
  });
  const others = delegations.filter(
    (one) => !one.denied && one.report.session === report.session && one.report.turn === report.turn,
  );
  if (working.length <= others.length) return [];
  return working.flatMap(({ begun, work }) => (begun > start ? work.map(({ frame }) => frame) : []));
}

function isWork({ kind }: Entry): boolean {
  return kind === 'tool-call' || kind === 'terminal' || kind === 'file';
}

/** Some agents report a subagent's calls in their own session, with the delegation's id in `_meta`. */
function parentIdsOf({ report }: ReportedCall): unknown[] {
  const members = report.metas.flatMap(membersOf).flatMap((member) => [member, ...membersOf(member[1])]);
  return members.filter(([key]) => /parent/i.test(key)).map(([, id]) => id);
}
