import { canonicalJson } from '../../text/json.js';
import { append, MAX_COMPARED } from '../../text/lists.js';
import type { AgentFold } from '../acp/agent.js';
import type { Report } from '../acp/reports.js';

/** An agent's reports, without those that are no call of their own. */
export function reportsOfCalls(agent: AgentFold): Report[] {
  const reports = agent.reports().filter((report) => !agent.profile.isNoCall?.(report));
  const inTurns = new Map<string, Report[]>();
  for (const report of reports) if (report.turn) append(inTurns, report.entry.toolCallId, report);
  return reports.filter((report) => report.turn || !isCopy(report, inTurns.get(report.entry.toolCallId) ?? []));
}

/** An agent may send each update to all of its sessions, and so also to one that is idle. */
function isCopy({ entry, session }: Report, namesakes: Report[]): boolean {
  const isOriginal = ({ entry: other, session: its, turn }: Report): boolean =>
    its !== session &&
    turn !== undefined &&
    turn.frame < entry.frame &&
    entry.frame < (turn.endFrame ?? Number.POSITIVE_INFINITY) &&
    other.status === entry.status &&
    canonicalJson([other.title, other.rawInput]) === canonicalJson([entry.title, entry.rawInput]);
  return !entry.replayed && session.parent === null && namesakes.slice(-MAX_COMPARED).some(isOriginal);
}
