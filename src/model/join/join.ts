import { canonicalJson, type JsonObject } from '../../text/json.js';
import { mayTellOfFailure } from '../agents/signs.js';
import { ToolCatalogue } from '../agents/tool-catalogue.js';
import { type Call, frameOf, type Verdict } from '../call.js';
import type { ServerFold } from '../mcp/server.js';
import type { Session } from '../session.js';
import { Accusations, type Circumstances } from './accusations.js';
import { outcomeOfBuiltIn, wasKilled } from './built-in-calls.js';
import { changeSinceAsked } from './changed-calls.js';
import { deathDuring } from './deaths.js';
import { type Denial, denialOf } from './denials.js';
import { disagreementsOf, doubtOfPair, failsForNoReason } from './disagreements.js';
import { linkEditor, type UnreportedRequest } from './editor.js';
import {
  type Account,
  accountOfSaid,
  accountOfSent,
  type CallEvidence,
  type OpenVerdict,
  reportedOf,
  statusOf,
} from './evidence.js';
import { type LoneCommand, loneCommandsOf } from './lone-commands.js';
import { pairUp } from './pairs.js';
import { mergePermissions } from './permissions.js';
import { Places } from './places.js';
import { markRepeatsOfDenied } from './repeats.js';
import { misreportedText } from './result-text.js';
import { type Said, type Sent, toSaid, toSent } from './sides.js';
import { isCommandOrWrite } from './strays.js';

/** What is particular to a call with both sides, or with one of them. */
interface Judged extends Partial<CallEvidence> {
  places: CallEvidence['places'];
  account: Account;
  verdict: Verdict;
  exitCode?: number | undefined;
  error?: JsonObject | null | undefined;
}

/** Holds what the agents report against what the wire shows, and makes one list of calls of both. */
export function joinCalls(
  run: Circumstances,
  sessions: Session[],
): { calls: CallEvidence[]; loneCommands: LoneCommand[]; unreportedRequests: UnreportedRequest[] } {
  const catalogue = catalogueOf(run);
  const requests = run.servers
    .flatMap((server) => server.fold.calls.map((wire) => toSent(wire, server)))
    .sort((one, other) => one.start - other.start);
  const withHistory = mergePermissions(
    run.agents.flatMap((agent) => agent.reports().map((report) => toSaid(report, agent, catalogue))),
  );
  const reports = withHistory.filter(({ report }) => !report.entry.replayed);
  const { unlinked, unreported } = linkEditor(reports, sessions);
  const loneCommands = loneCommandsOf(unlinked);
  pairUp(reports, requests);
  markRepeatsOfDenied(reports);

  const accusations = new Accusations(run, catalogue, withHistory, requests);
  const places = new Places(run.agents, sessions);
  const sent = requests.map((request) => {
    const { said } = request;
    const judged = said ? judgePair(said, request, places) : judgeRequest(request, accusations, places);
    return assemble(run, request, said, judged);
  });
  const unsent = reports
    .filter((said) => !said.sent)
    .map((said) => assemble(run, undefined, said, judgeReport(said, accusations, places)));

  const calls = [...sent, ...unsent].sort((one, other) => frameOf(one.call) - frameOf(other.call));
  for (const [index, { call, report }] of calls.entries()) {
    call.number = index + 1;
    if (report) report.call = call.number;
  }
  return { calls, loneCommands, unreportedRequests: unreported };
}

/** A server that was recorded over several connections is one entry. */
function catalogueOf({ servers, unrecorded }: Circumstances): ToolCatalogue {
  type Entry = { names: string[]; tools: Set<string>; titles: Map<string, string>; schemas: Map<string, unknown> };
  const byName = new Map<string, Entry>();
  const add = (names: string[], fold?: ServerFold): void => {
    const known = byName.get(names[0] ?? '') ?? { names: [], tools: new Set(), titles: new Map(), schemas: new Map() };
    known.names = [...new Set([...known.names, ...names])];
    for (const tool of fold?.tools ?? []) known.tools.add(tool);
    for (const { name, title, annotations, inputSchema } of fold?.definitions.values() ?? []) {
      known.schemas.set(name, inputSchema);
      for (const words of [title, annotations?.title]) if (typeof words === 'string') known.titles.set(words, name);
    }
    byName.set(names[0] ?? '', known);
  };
  for (const { names, entries, fold } of servers) add([...names, ...entries.map(({ name }) => name)], fold);
  for (const { name } of unrecorded) add([name]);
  return new ToolCatalogue([...byName.values()]);
}

function judgePair(said: Said, sent: Sent, places: Places): Judged {
  const found = disagreementsOf(said, sent);
  const disagreements = found.filter(({ isUncertain }) => !isUncertain);
  const denial = denialOf(said);
  const reason = disagreements.length === 0 ? doubtOfPair(said, sent, found) : undefined;
  return {
    verdict: disagreements.length > 0 ? 'contradicted' : 'confirmed',
    account: accountOfSent(sent),
    asReported: accountOfSaid(said),
    open: openDenial(denial) ?? openRepeat(said) ?? openVerdict(reason, 'contradicted'),
    disagreements,
    denial,
    failsForNoReason: failsForNoReason(said, sent),
    places: places.ofSaid(said),
    placeGuessed: isPlaceGuessed(said, sent),
  };
}

function judgeRequest(sent: Sent, accusations: Accusations, places: Places): Judged {
  const turns = places.turnsAt(sent);
  const { accused, doubt, delegation } = accusations.unreported(sent, turns);
  const placed = places.ofSent(sent, turns);
  // A subagent can outlive the turn that started it.
  const owner = sent.owner ?? (placed.length === 0 ? delegation : undefined);
  const denial = accusations.denialOfAttempt(sent);
  return {
    verdict: accused ? 'unreported' : 'wire-only',
    account: accountOfSent(sent),
    denial,
    open:
      openDenial(denial) ??
      openVerdict(
        doubt,
        'unreported',
        ...(accusations.mayBeReported(sent) ? (['contradicted', 'ran-after-denial'] as const) : []),
      ),
    delegation: delegation?.report.entry,
    places: owner ? places.ofSaid(owner) : placed,
  };
}

function judgeReport(said: Said, accusations: Accusations, places: Places): Judged {
  const { claims, agent, requests, terminals } = said;
  const { accused, doubt } = accusations.phantom(said);
  const blindSpot = accusations.blindSpot(said);
  const found = denialOf(said);
  // The wire shows that a phantom did not run, whatever its report says.
  const denial = found && accused ? { ...found, breach: undefined } : found;
  const { ran, exitCode, refused, disagreements: all, mayHaveFailed } = outcomeOfBuiltIn(said, denial);
  const disagreements = all.filter(({ isUncertain }) => !isUncertain);
  const unsure = describeUncertain(all.find(({ isUncertain }) => isUncertain)?.path);

  const reported = accountOfSaid(said);
  const status = statusOf(said, !said.denied || ran === 'certain');
  const hasFailed =
    (refused !== undefined || Boolean(exitCode) || wasKilled(said)) && status !== 'denied' && status !== 'cancelled';
  let outcomeDoubt = denial?.breach?.doubt && 'it may have run, though it was denied';
  if (status === 'success' && !hasFailed) {
    if (mayHaveFailed) outcomeDoubt ??= 'a request to the editor that may be its own failed';
    if (claims.role === undefined && mayTellOfFailure(said.report)) outcomeDoubt ??= 'its output may tell of a failure';
  }
  return {
    verdict: accused ? 'phantom' : disagreements.length > 0 ? 'contradicted' : 'reported-only',
    asReported: reported,
    account: { ...reported, status: hasFailed ? 'error' : status, outcomeDoubt: reported.outcomeDoubt ?? outcomeDoubt },
    open:
      openDenial(denial) ??
      (ran === 'certain' || requests.some(isCommandOrWrite) ? openRepeat(said) : undefined) ??
      openVerdict(doubt, 'phantom', 'contradicted') ??
      openVerdict(unsure, 'contradicted') ??
      openVerdict(ran === 'ruled-out' ? undefined : changeSinceAsked(said), 'contradicted'),
    disagreements,
    denial,
    exitCode,
    error: refused?.error,
    unsent: {
      claims,
      profile: agent.profile,
      ran,
      requests,
      terminals,
      strayRequests: said.denied ? [] : said.strayRequests,
      blindSpot,
      mayBeOnWire: accusations.mayBeOnWire(said),
    },
    places: places.ofSaid(said),
  };
}

function describeUncertain(path: string | undefined): string | undefined {
  if (path === 'status') return 'the editor refused a write or a command, and the call may have done without it';
  if (path === 'exitCode') return 'it reports the exit code 0, and a command that may be its own failed in the editor';
  return path && `the editor got another ${path} than its report has`;
}

function openVerdict(reason: string | undefined, ...mayBe: OpenVerdict['mayBe']): OpenVerdict | undefined {
  return reason === undefined ? undefined : { reason, mayBe };
}

function openDenial(denial: Denial | undefined): OpenVerdict | undefined {
  const doubt = denial?.breach?.doubt;
  return openVerdict(doubt && `it may have run, though it was denied: ${doubt}`, 'ran-after-denial');
}

function openRepeat({ repeatsDenied }: Said): OpenVerdict | undefined {
  const reason = 'the user had denied an equal call in this turn, and was not asked again';
  return repeatsDenied ? openVerdict(reason, 'ran-after-denial') : undefined;
}

/** Among equal calls that all ended alike, it makes no difference which was whose. */
function isPlaceGuessed(said: Said, { rivals = [], wire }: Sent): boolean {
  const outcomeOf = (call: Sent['wire']): string => canonicalJson([call.arguments, call.status, call.result]);
  return rivals.some(
    ({ report, sent }) => report.turn !== said.report.turn && (!sent || outcomeOf(sent.wire) !== outcomeOf(wire)),
  );
}

function assemble(run: Circumstances, sent: Sent | undefined, said: Said | undefined, judged: Judged): CallEvidence {
  const wire = sent?.wire;
  const report = said?.report.entry;
  const death = deathDuring(run, sent, said);
  const isCutOff = death !== undefined && judged.account.status === 'pending';
  const account: Account = isCutOff ? { ...judged.account, status: 'error', outcomeDoubt: undefined } : judged.account;
  const invalid = wire?.invalid && `its result is no valid tool result: ${wire.invalid}`;
  const problem = isCutOff ? death.message : invalid;
  const call: Call = {
    number: 0,
    tool: account.tool,
    server: account.serverNames[0] ?? null,
    arguments: account.arguments ?? null,
    kind: said?.claims.kind ?? null,
    status: account.status,
    exitCode: judged.exitCode ?? null,
    result: (sent && account.result) ?? null,
    error: wire?.error ?? judged.error ?? (problem ? { message: problem } : null),
    text: (sent && account.text) ?? null,
    progress: wire?.progress ?? [],
    session: judged.places[0]?.session ?? null,
    turn: judged.places[0]?.turn ?? null,
    startedAt: wire?.startedAt ?? report?.at ?? 0,
    durationMs: account.durationMs ?? null,
    verdict: judged.verdict,
    basis: sent?.basis ?? null,
    wire: sent
      ? { connection: sent.server.fold.connection.id, requestId: sent.wire.requestId, frame: sent.start }
      : null,
    reported: said ? reportedOf(said) : null,
  };
  return {
    call,
    account,
    onWire: sent && account,
    asReported: judged.asReported,
    server: sent?.server,
    wire,
    report,
    reportedOn: said?.report.connection,
    reportEnd: said?.report.endFrame ?? undefined,
    session: said?.report.session,
    turn: said?.report.turn,
    permissions: said?.permissions ?? [],
    frames: [...(wire?.frames ?? []), ...(report?.frames ?? [])].sort((one, other) => one - other),
    disagreements: judged.disagreements ?? [],
    places: judged.places,
    placeGuessed: judged.placeGuessed ?? false,
    open: judged.open,
    denial: judged.denial,
    death,
    unsent: judged.unsent,
    delegation: judged.delegation,
    failsForNoReason: judged.failsForNoReason ?? false,
    misreportedText: () => said && misreportedText(said, sent),
  };
}
