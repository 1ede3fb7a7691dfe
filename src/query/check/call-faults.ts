import { countWhile } from '../../model/bisect.js';
import type { Disagreement } from '../../model/join/values.js';
import { commandOf, filesOf } from '../../model/reported-actions.js';
import { agentsById, type CallEvidence, type RunModel } from '../../model/run.js';
import type { Entry } from '../../model/session.js';
import { excerpt, excerptJson } from '../../model/text.js';
import type { Fault, RuleId } from './findings.js';

const MAX_SHOWN = 3;

/** What is wrong with each call, as the agent and the wire show it. */
export function* callFaults(model: RunModel): Generator<Fault> {
  const agents = agentsById(model);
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
    const deed = denial === undefined ? undefined : requestAfter(denial, evidence);
    if (deed)
      yield inReport(
        'ran-after-denial',
        `was done through the client, though the user denied it in frame ${denial}`,
        deed.frame,
      );
    else if (denial !== undefined && wire)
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

    const agent = agents.get(evidence.reportedOn ?? '');
    // In v2 a call may go on in the background after its turn.
    const isOver = agent && (!agent.connection.live || (agent.version < 2 && (turn?.endFrame ?? null) !== null));
    const isOpen = ({ status, outcomeDoubt }: NonNullable<CallEvidence['onWire']>): boolean =>
      status === 'pending' && !outcomeDoubt;
    if (wire?.status === 'cancelled' && report?.status === 'completed')
      yield inReport('unfinished-call', 'was reported as completed, but was cancelled before any result');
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

/** A request for the very file or command, before the agent has turned to another call or asked again. */
function requestAfter(denial: number, { session, report }: CallEvidence): Entry | undefined {
  if (!session || !report) return undefined;
  const { entries } = session;
  const paths = filesOf(report, 'write')?.map(({ path }) => path);
  const command = commandOf(report);
  for (let index = countWhile(entries, ({ frame }) => frame < denial); entries[index]?.turn === report.turn; index++) {
    const entry = entries[index] as Entry;
    if (entry.kind === 'permission' || entry.kind === 'tool-call') return undefined;
    if (entry.kind === 'file' && entry.action === 'write' && paths?.includes(entry.path)) return entry;
    if (entry.kind === 'terminal' && command && entry.command.endsWith(command)) return entry;
  }
  return undefined;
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
