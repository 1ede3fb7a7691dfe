import { type Call, frameOf, type Verdict } from '../call.js';
import { MASK } from '../frame.js';
import { canonicalJson, stringifyJson } from '../json.js';
import type { ServerFold } from '../mcp/server.js';
import type { Session } from '../session.js';
import { ToolCatalogue } from '../tool-naming.js';
import { Accusations, type Circumstances } from './accusations.js';
import { type Account, accountOfSaid, accountOfSent, type CallEvidence, reportedOf } from './evidence.js';
import { pairUp } from './pairs.js';
import { mergePermissions } from './permissions.js';
import { Places } from './places.js';
import { namingsFor, type Said, type Sent, toSaid, toSent } from './sides.js';
import { hintsOf } from './wording.js';

type Judged = Pick<CallEvidence, 'places'> & Partial<CallEvidence> & { verdict: Verdict };

/** Holds what the agents report against what the wire shows, and makes one list of calls of both. */
export function joinCalls(run: Circumstances, sessions: Session[]): CallEvidence[] {
  const catalogue = catalogueOf(run);
  const calls = run.servers
    .flatMap((server) => server.fold.calls.map((wire) => toSent(wire, server)))
    .sort((one, other) => one.start - other.start);
  const withHistory = mergePermissions(
    run.agents.flatMap((agent) => agent.reports().map((report) => toSaid(report, agent, catalogue))),
  );
  const reports = withHistory.filter(({ report }) => !report.entry.replayed);
  pairUp(reports, calls);

  const accusations = new Accusations(run, withHistory, calls);
  const places = new Places(run.agents, sessions);
  const nameOf = (said: Said): Account => accountOfSaid(said, identify(said, accusations, catalogue));

  const sent = calls.map((call) => {
    const { said, owner } = call;
    const turns = places.turnsAt(call);
    if (!said) {
      const { accused, doubt } = accusations.unreported(call, turns);
      const placed = owner ? places.ofSaid(owner) : places.ofSent(call, turns);
      return assemble(call, undefined, {
        verdict: accused ? 'unreported' : 'wire-only',
        verdictDoubt: doubt,
        places: placed,
      });
    }
    const disagreements = accusations.disagreements(said, call);
    return assemble(call, said, {
      verdict: disagreements.length > 0 ? 'contradicted' : 'confirmed',
      verdictDoubt:
        disagreements.length === 0 && hasMaskedArguments(said, call) ? 'its arguments are masked in part' : undefined,
      asReported: nameOf(said),
      disagreements,
      places: places.ofSaid(said),
      placeGuessed: isPlaceGuessed(said, call),
    });
  });

  const unsent = reports
    .filter((said) => !said.sent)
    .map((said) => {
      const { accused, doubt } = accusations.phantom(said);
      const blindSpot = accusations.blindSpot(said);
      return assemble(undefined, said, {
        verdict: accused ? 'phantom' : 'reported-only',
        verdictDoubt: doubt,
        asReported: nameOf(said),
        places: places.ofSaid(said),
        blindSpot,
        hints: blindSpot && !accusations.meaningOf(said) ? hintsOf(said) : [],
      });
    });

  const all = [...sent, ...unsent].sort((one, other) => frameOf(one.call) - frameOf(other.call));
  for (const [index, { call, report }] of all.entries()) {
    call.number = index + 1;
    if (report) report.call = call.number;
  }
  return all;
}

/** A server that was recorded over several connections is one entry. */
function catalogueOf({ servers, unrecorded }: Circumstances): ToolCatalogue {
  const byName = new Map<string, { names: string[]; tools: Set<string>; titles: Map<string, string> }>();
  const add = (names: string[], fold?: ServerFold): void => {
    const known = byName.get(names[0] ?? '') ?? { names: [], tools: new Set(), titles: new Map() };
    known.names = [...new Set([...known.names, ...names])];
    for (const tool of fold?.tools ?? []) known.tools.add(tool);
    for (const { name, title, annotations } of fold?.definitions.values() ?? [])
      for (const words of [title, annotations?.title]) if (typeof words === 'string') known.titles.set(words, name);
    byName.set(names[0] ?? '', known);
  };
  for (const { names, entries, fold } of servers) add([...names, ...entries.map(({ name }) => name)], fold);
  for (const { name } of unrecorded) add([name]);
  return new ToolCatalogue([...byName.values()]);
}

function identify(said: Said, accusations: Accusations, catalogue: ToolCatalogue): Parameters<typeof accountOfSaid>[1] {
  const { sent } = said;
  const meant = accusations.meaningOf(said);
  if (sent && (!meant || namingsFor(said, sent).length > 0)) {
    const { tool, serverNames, possibleServerNames } = accountOfSent(sent);
    return { tool, serverNames, possibleServerNames };
  }
  const unlisted = meant
    ? undefined
    : catalogue.unlisted(
        said.labels.filter(({ overruled }) => !overruled),
        said.agent.traits.namesServer ?? false,
      );
  if (unlisted) return { tool: unlisted.tool, serverNames: [unlisted.server], possibleServerNames: [] };
  const [only, ...others] = meant?.servers ?? [];
  const alike = meant ?? said.namings.find(({ whole, exact }) => whole && exact);
  return {
    tool: alike?.tool ?? said.ownName ?? said.report.entry.toolCallId,
    serverNames: only && others.length === 0 ? only.names : (meant?.statedServer ?? []),
    possibleServerNames: alike?.servers.flatMap(({ names }) => names) ?? [],
  };
}

function hasMaskedArguments({ report }: Said, { wire }: Sent): boolean {
  const hasMask = (value: unknown): boolean => stringifyJson(value).includes(MASK);
  return (wire.masked && hasMask(wire.arguments)) || (report.masked && hasMask([report.entry.rawInput, report.titles]));
}

/** Among equal calls that all ended alike, it makes no difference which was whose. */
function isPlaceGuessed(said: Said, { rivals = [], wire }: Sent): boolean {
  const outcomeOf = (call: Sent['wire']): string => canonicalJson([call.arguments, call.status, call.result]);
  return rivals.some(
    ({ report, sent }) => report.turn !== said.report.turn && (!sent || outcomeOf(sent.wire) !== outcomeOf(wire)),
  );
}

function assemble(sent: Sent | undefined, said: Said | undefined, judged: Judged): CallEvidence {
  const onWire = sent && accountOfSent(sent);
  const account = onWire ?? judged.asReported;
  const wire = sent?.wire;
  const report = said?.report.entry;
  const call: Call = {
    number: 0,
    tool: account?.tool ?? '',
    server: account?.serverNames[0] ?? null,
    arguments: account?.arguments ?? null,
    status: account?.status ?? 'pending',
    result: onWire?.result ?? null,
    error: wire?.error ?? null,
    text: onWire?.text ?? null,
    progress: wire?.progress ?? [],
    session: judged.places[0]?.session ?? null,
    turn: judged.places[0]?.turn ?? null,
    startedAt: wire?.startedAt ?? report?.at ?? 0,
    durationMs: account?.durationMs ?? null,
    verdict: judged.verdict,
    basis: sent?.basis ?? null,
    wire: sent
      ? { connection: sent.server.fold.connection.id, requestId: sent.wire.requestId, frame: sent.start }
      : null,
    reported: said ? reportedOf(said) : null,
  };
  return {
    call,
    onWire,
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
    verdictDoubt: judged.verdictDoubt,
    blindSpot: judged.blindSpot,
    hints: judged.hints ?? [],
  };
}
