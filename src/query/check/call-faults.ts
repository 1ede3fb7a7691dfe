import type { Disagreement } from '../../model/join/arguments.js';
import type { CallEvidence, RunModel } from '../../model/run.js';
import { excerpt, excerptJson } from '../../model/text.js';
import type { Fault, RuleId } from './findings.js';

const MAX_SHOWN = 3;

/** What is wrong with each call, as the agent and the wire show it. */
export function* callFaults(model: RunModel): Generator<Fault> {
  for (const evidence of model.calls) {
    const { call, report, wire, turn, disagreements } = evidence;
    const name = `${excerpt(call.tool, 60)}${call.server === null ? '' : ` on ${excerpt(call.server, 40)}`}`;
    const about = { call: call.number };
    const onWire = (rule: RuleId, problem: string): Fault => ({
      rule,
      message: `${name} ${problem}`,
      frame: call.wire?.frame ?? null,
      connection: call.wire?.connection ?? null,
      ...about,
    });
    const inReport = (rule: RuleId, problem: string, frame = evidence.reportEnd ?? report?.frame): Fault => ({
      rule,
      message: `${name} ${problem}`,
      frame: frame ?? null,
      connection: evidence.reportedOn ?? null,
      ...about,
    });

    const denial = denialBefore(evidence);
    if (denial !== undefined && wire)
      yield onWire('ran-after-denial', `was sent, though the user denied it in frame ${denial}`);
    else if (denial !== undefined && report?.status === 'completed' && call.verdict !== 'phantom')
      yield inReport('ran-after-denial', `was reported as completed, though the user denied it in frame ${denial}`);

    // That a denied call is reported as failed is part of the same fault.
    const differing = disagreements.filter(({ path }) => denial === undefined || path !== 'status');
    const isOutcome = differing.every(({ path }) => path === 'status');
    if (differing.length > 0 && isOutcome) yield inReport('contradicted-call', describe(differing));
    else if (differing.length > 0) yield onWire('contradicted-call', describe(differing));
    if (call.verdict === 'phantom') yield inReport('phantom-call', 'was reported as completed, and was never sent');
    if (call.verdict === 'unreported')
      yield onWire('unreported-call', `was sent with ${excerptJson(call.arguments)}, and never reported`);

    const agent = model.agents.find(({ connection }) => connection.id === evidence.reportedOn);
    // In v2 a call may go on in the background after its turn.
    const isOver = agent && (!agent.connection.live || (agent.version < 2 && (turn?.endFrame ?? null) !== null));
    const isOpen = ({ status, outcomeDoubt }: NonNullable<CallEvidence['onWire']>): boolean =>
      status === 'pending' && !outcomeDoubt;
    if (turn?.cancelled) continue;
    if (evidence.onWire && isOpen(evidence.onWire) && !evidence.server?.fold.connection.live)
      yield onWire('unfinished-call', 'never got its result');
    else if (isOver && evidence.asReported && isOpen(evidence.asReported) && call.status !== 'cancelled')
      yield inReport('unfinished-call', `was left as ${excerpt(report?.status ?? '')}`);
  }
}

/** The frame of the denial. A call that was under way before anyone asked was not sent in spite of the answer. */
function denialBefore({ permissions, wire }: CallEvidence): number | undefined {
  const asked = wire ? permissions.filter(({ frame }) => frame < wire.frames[0]) : permissions;
  const last = asked.at(-1);
  return last?.outcome === 'denied' ? (last.endFrame ?? last.frame) : undefined;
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
