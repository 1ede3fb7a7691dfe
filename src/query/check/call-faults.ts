import { textOfCommand } from '../../model/agents/profile.js';
import { describeError } from '../../model/error-words.js';
import type { Breach } from '../../model/join/denials.js';
import { agentsById, type CallEvidence, type RunModel } from '../../model/run.js';
import type { Disagreement } from '../../model/values.js';
import { excerptJson } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { showBoth } from '../expect/explain.js';
import type { Fault, RuleId } from './findings.js';

/** What one rule finds in a call. It is shown at the request, at the report's end, or at a frame of the agent's. */
type Problem = [rule: RuleId, message: string, at: 'request' | 'report' | number];

const MAX_SHOWN = 3;

const SIGNS: Record<Breach['sign'], string> = {
  sent: 'was sent',
  asked: 'was asked of the client',
  exited: 'has an exit code',
  printed: 'has output',
  completed: 'was reported as completed',
};

/** What is wrong with each call, as the agent and the wire show it. */
export function* callFaults(model: RunModel): Generator<Fault> {
  const agents = agentsById(model);
  for (const evidence of model.calls) {
    const { call, report, turn, reportedOn = null } = evidence;
    const agent = agents.get(reportedOn ?? '');
    // In v2 a call may go on in the background after its turn.
    const isOver = agent && (!agent.connection.live || (agent.version < 2 && (turn?.endFrame ?? null) !== null));
    const problems = [...ofDenial(evidence), ...ofVerdict(evidence), ...ofResult(evidence), ...ofEnd(evidence, isOver)];
    for (const [rule, problem, at] of problems) {
      const frame = typeof at === 'number' ? at : (evidence.reportEnd ?? report?.frame ?? null);
      const place =
        at === 'request' && call.wire
          ? { frame: call.wire.frame, connection: call.wire.connection }
          : { frame, connection: reportedOn };
      yield { rule, message: `${nameOf(evidence)} ${problem}`, ...place, call: call.number };
    }
  }
  for (const { session, entry, denial } of model.loneCommands) {
    if (!denial?.breach) continue;
    const [rule, problem] = describeBreach(denial.breach, denial.frame);
    const message = `the command ${excerpt(entry.command ?? '', 80)} ${problem}`;
    yield { rule, message, frame: denial.breach.frame, connection: session.connection, call: null };
  }
}

/** A command is known by its line, and any other call by its tool. */
export function nameOf({ call, unsent }: CallEvidence): string {
  const command = unsent?.claims.command;
  if (command?.source === 'typed') return `the command ${excerpt(textOfCommand(command), 80)}`;
  return `${excerpt(call.tool, 60)}${call.server === null ? '' : ` on ${excerpt(call.server, 40)}`}`;
}

function* ofDenial({ denial }: CallEvidence): Generator<Problem> {
  if (!denial?.breach) return;
  const { sign, frame } = denial.breach;
  yield [...describeBreach(denial.breach, denial.frame), sign === 'sent' ? 'request' : frame];
}

function describeBreach({ sign, doubt, isAnswerUnclear }: Breach, denial: number): [RuleId, string] {
  const message = `${SIGNS[sign]}, though the user ${isAnswerUnclear ? 'may have ' : ''}denied it in frame ${denial}`;
  return doubt ? ['unclear-denial', `${message}; ${doubt}`] : ['ran-after-denial', message];
}

function* ofVerdict({ call, disagreements, denial, delegation }: CallEvidence): Generator<Problem> {
  // That a denied call is reported as failed is part of the fault of having sent it.
  const differing = disagreements.filter(
    ({ path, reported }) => !(denial && path === 'status' && reported === 'failed'),
  );
  const isOutcome = differing.every(({ path }) => path === 'status');
  const cause =
    call.error?.message && differing.some(({ path }) => path === 'status')
      ? ` (${excerpt(describeError(call.error), 400)})`
      : '';
  if (differing.length > 0) yield ['contradicted-call', describe(differing) + cause, isOutcome ? 'report' : 'request'];
  if (call.verdict === 'phantom') yield ['phantom-call', 'was reported as completed, and was never sent', 'report'];
  if (call.verdict !== 'unreported' && !delegation) return;
  const sent = `was sent with ${excerptJson(call.arguments)}`;
  if (call.verdict === 'unreported') yield ['unreported-call', `${sent}, and never reported`, 'request'];
  if (delegation)
    yield ['delegated-call', `${sent} by the subagent of call ${delegation.call}, and never reported`, 'request'];
}

function* ofResult(evidence: CallEvidence): Generator<Problem> {
  if (evidence.failsForNoReason)
    yield ['unexplained-failure', 'was reported as failed, and succeeded on the wire', 'report'];
  const reported = evidence.misreportedText();
  if (reported === undefined) return;
  const { text, result } = evidence.call;
  const [onWire, inReport] = showBoth({ path: '', expected: text || result, received: reported });
  yield ['misreported-result', `has the result ${inReport} in its report, and ${onWire} on the wire`, 'report'];
}

function* ofEnd(evidence: CallEvidence, isOver: boolean | undefined): Generator<Problem> {
  const { call, wire, report, turn, death, onWire, asReported, server } = evidence;
  const isOpen = (account: CallEvidence['onWire']): boolean => account?.status === 'pending' && !account.outcomeDoubt;
  if (wire?.status === 'cancelled' && report?.status === 'completed')
    yield ['unfinished-call', 'was reported as completed, but was cancelled before any result', 'report'];
  if (death) yield [death.isCertain ? 'crashed-call' : 'unfinished-call', `never ended: ${death.message}`, 'request'];
  // A client need not send the input that a server asks for.
  if (death || turn?.cancelled || (wire?.waitsFor === 'input' && !report)) return;
  if (isOpen(onWire) && wire?.waitsFor !== 'input' && !server?.fold.connection.live)
    yield ['unfinished-call', 'never got its result', 'request'];
  else if (isOver && isOpen(asReported) && call.status !== 'cancelled')
    yield ['unfinished-call', `was left as ${excerpt(report?.status ?? '')}`, 'report'];
}

function describe(disagreements: Disagreement[]): string {
  const show = (value: unknown): string => (value === undefined ? 'nothing' : excerptJson(value, 80));
  const shown = disagreements
    .slice(0, MAX_SHOWN)
    .map(
      ({ path, reported, wire }) =>
        `${excerpt(path, 60)} is ${show(reported)} in the report and ${show(wire)} on the wire`,
    );
  const more = disagreements.length > MAX_SHOWN ? [`and ${disagreements.length - MAX_SHOWN} more`] : [];
  return `was not as reported: ${[...shown, ...more].join('; ')}`;
}
