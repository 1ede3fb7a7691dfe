import { statusInOurWords } from '../../../model/call.js';
import type { Account } from '../../../model/join/evidence.js';
import { agentsById, type CallEvidence } from '../../../model/run.js';
import { excerpt } from '../../../text/text.js';
import { atReport, atRequest, type Rule } from '../rule.js';

const isOpen = (account: Account | undefined): boolean => account?.status === 'pending' && !account.outcomeDoubt;

/** An agent may show a subagent's call only in its request for permission. No update is then owed. */
const isOnlyAskedAbout = ({ report, permissions }: CallEvidence): boolean =>
  report?.frames.every((frame) => permissions.some((one) => one.frame === frame)) ?? false;

export const unfinishedCall = {
  id: 'unfinished-call',
  level: 'warning',
  explanation:
    'A call never got a result or a final status and was not cancelled, or was cancelled and reported as a success.',
  *test(run) {
    const agents = agentsById(run);
    const delegation = run.calls.find(({ unsent }) => unsent?.claims.role === 'delegate');
    const isOfSubagent = (evidence: CallEvidence): boolean =>
      isOnlyAskedAbout(evidence) && delegation !== undefined && delegation.call.number < evidence.call.number;
    for (const evidence of run.calls) {
      const { call, wire, report, turn, death, onWire, asReported, server, reportedOn } = evidence;
      if (wire?.status === 'cancelled' && report?.status === 'completed')
        yield atReport(evidence, 'was reported as a success, but was cancelled before any result');
      if (death && !death.isCertain) yield atRequest(evidence, `never ended: ${death.message}`);
      // A client need not send the input that a server asks for.
      if (death || turn?.cancelled || (wire?.waitsFor === 'input' && !report)) continue;
      const agent = agents.get(reportedOn ?? '');
      // In v2 a call may go on in the background after its turn.
      const isOver = agent && (!agent.connection.live || (agent.version < 2 && (turn?.endFrame ?? null) !== null));
      if (isOpen(onWire) && wire?.waitsFor !== 'input' && !server?.fold.connection.live)
        yield atRequest(evidence, 'never got its result');
      else if (isOver && isOpen(asReported) && call.status !== 'cancelled' && !isOfSubagent(evidence))
        yield atReport(evidence, `was left as ${excerpt(statusInOurWords(report?.status ?? ''))}`);
    }
  },
} as const satisfies Rule;
