import { type Call, frameOf, type Reported } from '../call.js';
import type { Session, ToolCallEntry } from '../session.js';
import { Accusations } from './accusations.js';
import { batchOnlyOf, markBatches } from './batches.js';
import { catalogueOf } from './catalogue.js';
import { deathDuring } from './deaths.js';
import { markDeniedDelegations } from './denied-delegations.js';
import { linkEditor, type UnreportedRequest } from './editor.js';
import type { Account, CallEvidence } from './evidence.js';
import { type LoneCommand, loneCommandsOf } from './lone-commands.js';
import { pairUp } from './pairs.js';
import { mergePermissions } from './permissions.js';
import { Places } from './places.js';
import { markRepeatsOfDenied } from './repeats-of-denied.js';
import { reportsOfCalls } from './reports-of-calls.js';
import { otherTextInBatch } from './results/in-batch.js';
import { terminalOutputOf } from './results/other-output.js';
import { readTextOf } from './results/other-read.js';
import { misreportedText, otherText } from './results/other-text.js';
import { type Circumstances, type ReportedCall, toReportedCall, toWireCall, type WireCall } from './sides.js';
import { type Judged, judgePair, judgeReport, judgeRequest } from './verdicts.js';

export interface Joined {
  calls: CallEvidence[];
  loneCommands: LoneCommand[];
  /** The commands and writes of the editor's that no report can be about. */
  unreportedRequests: UnreportedRequest[];
}

/** Holds what the agents report against what the wire shows, and makes one list of calls of both. */
export function joinCalls(run: Circumstances, sessions: Session[]): Joined {
  const catalogue = catalogueOf(run);
  const requests = run.servers
    .flatMap((server) => server.fold.calls.map((mcp) => toWireCall(mcp, server)))
    .sort((one, other) => one.start - other.start);
  const withHistory = mergePermissions(
    run.agents.flatMap((agent) => reportsOfCalls(agent).map((report) => toReportedCall(report, agent, catalogue))),
  );
  const reports = withHistory.filter(({ report }) => !report.entry.replayed);
  const { unlinked, unreported } = linkEditor(reports, sessions);
  const loneCommands = loneCommandsOf(unlinked);
  pairUp(reports, requests);
  markBatches(reports, requests, catalogue);
  markRepeatsOfDenied(reports, requests);
  markDeniedDelegations(reports);

  const accusations = new Accusations(run, catalogue, withHistory, requests);
  const places = new Places(run.agents, sessions);
  const onWire = requests.map((request) => {
    const { reported } = request;
    const judged = reported
      ? judgePair(reported, request, accusations, places)
      : judgeRequest(request, accusations, places);
    const evidence = assemble(run, request, reported, judged);
    const batch = batchOnlyOf(request);
    if (batch) evidence.otherText = evidence.misreportedText = () => otherTextInBatch(batch, request);
    return evidence;
  });
  const unsent = reports
    .filter((reported) => !reported.wire)
    .map((reported) => assemble(run, undefined, reported, judgeReport(run, reported, accusations, places)));

  const calls = [...onWire, ...unsent].sort((one, other) => frameOf(one.call) - frameOf(other.call));
  for (const [index, { call, report }] of calls.entries()) {
    call.number = index + 1;
    if (report) report.call = call.number;
  }
  return { calls, loneCommands, unreportedRequests: unreported };
}

function assemble(
  run: Circumstances,
  wire: WireCall | undefined,
  reported: ReportedCall | undefined,
  judged: Judged,
): CallEvidence {
  const { asReported } = judged;
  const mcp = wire?.mcp;
  const report = reported?.report.entry;
  const death = deathDuring(run, wire, reported, judged.turns, judged.delegation);
  // A stream that broke off may yet be resumed.
  const isCutOff = death !== undefined && judged.account.status === 'pending' && !mcp?.httpBreak;
  const account: Account = isCutOff ? { ...judged.account, status: 'error', outcomeDoubt: undefined } : judged.account;
  const invalid = mcp?.invalid && `its result is no valid tool result: ${mcp.invalid}`;
  const problem = isCutOff ? death.message : invalid;
  const call: Call = {
    number: 0,
    tool: account.tool,
    server: account.serverNames[0] ?? null,
    arguments: account.arguments ?? null,
    kind: reported?.claims.kind ?? null,
    status: account.status,
    exitCode: judged.exitCode ?? null,
    result: (wire && account.result) ?? null,
    error: mcp?.error ?? judged.error ?? (problem ? { message: problem } : null),
    text: (wire && account.text) ?? null,
    progress: mcp?.progress ?? [],
    told: null,
    fault: null,
    session: judged.places[0]?.session ?? null,
    turn: judged.places[0]?.turn ?? null,
    startedAt: mcp?.startedAt ?? report?.at ?? 0,
    durationMs: account.durationMs ?? null,
    verdict: judged.verdict,
    basis: wire?.basis ?? null,
    wire: wire
      ? { connection: wire.server.fold.connection.id, requestId: wire.mcp.requestId, frame: wire.start }
      : null,
    reported: report && asReported ? reportedOf(report, asReported) : null,
  };
  return {
    call,
    account,
    onWire: wire && account,
    asReported,
    server: wire?.server,
    wire: mcp,
    report,
    reportedOn: reported?.report.connection,
    reportEnd: reported?.report.endFrame ?? undefined,
    session: reported?.report.session,
    turn: reported?.report.turn,
    permissions: reported?.permissions ?? [],
    frames: [...(mcp?.frames ?? []), ...(report?.frames ?? [])].sort((one, other) => one - other),
    disagreements: judged.disagreements ?? [],
    places: judged.places,
    placeGuessed: judged.placeGuessed ?? false,
    open: judged.open,
    denial: judged.denial,
    death,
    unsent: judged.unsent,
    delegation: judged.delegation,
    failsForNoReason: judged.failsForNoReason ?? false,
    editorText: () => reported && (readTextOf(reported) ?? terminalOutputOf(reported)),
    otherText: () => reported && otherText(reported, wire),
    misreportedText: () => reported && misreportedText(reported, wire),
  };
}

function reportedOf({ toolCallId, title, status, frame }: ToolCallEntry, account: Account): Reported {
  return { toolCallId, title, status, arguments: account.arguments ?? null, text: account.text ?? null, frame };
}
