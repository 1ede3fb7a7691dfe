import { spell } from '../../text/json.js';
import { append, countWhile, getOrAdd } from '../../text/lists.js';
import { keyOfArguments } from '../agents/arguments.js';
import type { Claims } from '../agents/claims.js';
import { replacementsIn } from '../agents/edit-input.js';
import { textOfCommand } from '../agents/profile.js';
import { parametersFor } from '../agents/tool-catalogue.js';
import { defaultOf } from '../arguments/values.js';
import { resolvePath } from '../paths.js';
import type { EditorRequest } from '../session.js';
import { commandsWithin, coreOf } from './command-lines.js';
import { answerFrameOf, decisionAt, isDecision, isWorkOf } from './denials.js';
import { IndirectSenders } from './indirect-senders.js';
import { argumentKeyOf, type ReportedCall, topOf, type WireCall } from './sides.js';

/** The names of the arguments that each tool was sent. */
type SentNames = Map<string, Set<string>>;

/** Marks the calls that went ahead with no answer of their own, while the last answer to an equal call was a denial. */
export function markRepeatsOfDenied(reports: ReportedCall[], calls: WireCall[]): void {
  if (!reports.some(({ permissions, isDenial }) => permissions.some(isDenial))) return;
  const sentNames: SentNames = new Map();
  for (const { mcp, args } of calls)
    for (const name of Object.keys(args)) getOrAdd(sentNames, mcp.tool, () => new Set()).add(name);
  const decisions = reports
    .flatMap((reported) => {
      const decided = reported.permissions.filter((asked) => isDecision(reported, asked));
      return decided.map((asked) => {
        const isDenial = reported.isDenial(asked);
        const isForGood = asked.options.some((one) => one?.optionId === asked.optionId && one.kind === 'reject_always');
        // To refuse a line is not to refuse each of its commands, but to allow it is to allow them.
        const keys = keysOfWork(reported, sentNames, { withParts: !isDenial, isLasting: isForGood || !isDenial });
        return { keys, frame: answerFrameOf(asked), isDenial };
      });
    })
    .sort((one, other) => one.frame - other.frame);
  const byWork = new Map<string, typeof decisions>();
  for (const decision of decisions) for (const key of decision.keys) append(byWork, key, decision);
  const isDeniedAt = (frame: number, key: string): boolean => {
    const answers = byWork.get(key) ?? [];
    return answers[countWhile(answers, (one) => one.frame < frame) - 1]?.isDenial ?? false;
  };
  for (const reported of reports) {
    const unasked = framesOfWork(reported).filter((frame) => !decisionAt(reported, frame));
    const keys = keysOfWork(reported, sentNames, { withParts: true, isLasting: true });
    const isDeniedCommand = (one: EditorRequest): boolean =>
      one.kind === 'terminal' &&
      commandsWithin(one.command).some((line) => isDeniedAt(one.frame, lastingKeyOf(reported, line)));
    reported.repeatsDenied =
      keys.some((key) => unasked.some((frame) => isDeniedAt(frame, key))) ||
      (reported.claims.role === 'delegate' && reported.strayRequests.some(isDeniedCommand));
  }
  const senders = new IndirectSenders(reports);
  for (const wire of calls.filter(({ reported }) => !reported)) {
    const delegation = senders.delegationOf(wire)?.reported;
    const work = { tool: wire.mcp.tool, servers: [wire.server.names[0]] };
    const script = wire.owner && !decisionAt(wire.owner, wire.start) ? wire.owner : undefined;
    const keys = [
      ...(delegation ? [lastingKeyOf(delegation, work)] : []),
      ...(script ? [lastingKeyOf(script, work), ...worksSent(wire).map((one) => turnKeyOf(script, one))] : []),
    ];
    wire.repeatsDenied = keys.some((key) => isDeniedAt(wire.start, key));
  }
}

/** The frames at which a call went ahead. With no request to show that, either end of its report may be one. */
function framesOfWork(reported: ReportedCall): number[] {
  if (reported.wire) return [reported.wire.start];
  const frames = reported.requests.filter((one) => isWorkOf(reported, one)).map(({ frame }) => frame);
  return frames.length > 0 || reported.permissions.length > 0 ? frames : [reported.start, reported.end];
}

/** Equal calls share a key within a turn, or in every turn if it `isLasting`. A subagent counts as its top session. */
function keysOfWork(
  reported: ReportedCall,
  sentNames: SentNames,
  { withParts, isLasting }: { withParts: boolean; isLasting: boolean },
): string[] {
  const { claims } = reported;
  const works = worksOf(reported, sentNames, withParts);
  // An agent keeps a lasting answer about a server's tool for all of its arguments.
  const [tool] = claims.certain.map((one) => ({ tool: one.tool, servers: one.servers.map(({ names }) => names[0]) }));
  const lasting = isLasting ? [...works, ...(tool ? [tool] : [])] : [];
  const inTurn = works.map((work) => turnKeyOf(reported, work));
  return [...new Set([...inTurn, ...lasting.map((work) => lastingKeyOf(reported, work))])];
}

function turnKeyOf(reported: ReportedCall, work: unknown): string {
  return `${reported.earliest} ${lastingKeyOf(reported, work)}`;
}

function lastingKeyOf({ agent, report }: ReportedCall, work: unknown): string {
  return JSON.stringify([agent.connection.id, topOf(report.session, agent).id, work]);
}

/**
 * Two calls are equal if they have one of these in common: their diffs, the files they read or write, their command, or their tool
 * and arguments. With none of those, they are equal if they show the user the same.
 */
function worksOf(
  { claims, report, requests, wire, argumentKeys: [values] }: ReportedCall,
  sentNames: SentNames,
  withParts: boolean,
): unknown[] {
  const diffs = report.shownDiffs.map(({ path, newText }) => writeOf(report.session.cwd, path, newText));
  const lines = [
    ...(claims.command && claims.command.source !== 'guess' ? [textOfCommand(claims.command)] : []),
    ...requests.flatMap((one) => (one.kind === 'terminal' ? one.command : [])),
  ];
  // A note beside the arguments makes no other call.
  const [naming] = claims.certain;
  const listed = naming ? parametersFor(naming) : [];
  const parameters = naming && listed.length === 0 ? [...(sentNames.get(naming.tool) ?? [])] : listed;
  const declared = Object.entries(claims.arguments.readings[0] ?? {}).filter(([key]) => parameters.includes(key));
  const writes = (claims.role === 'write' && writesOf(claims, report.session.cwd)) || [];
  const reads = claims.role === 'read' ? claims.paths : [];
  const replacements = claims.role === 'write' && claims.paths.length > 0 ? replacementsIn(report.entry.rawInput) : [];
  const byEditor = requests.flatMap((one) =>
    one.kind === 'file' && one.action === 'write' ? [writeOf(report.session.cwd, one.path, one.content)] : [],
  );
  const ofEachFile = [
    ...[...diffs, ...writes, ...byEditor].map((one) => [one]),
    ...reads.map((path) => ({ read: [path] })),
  ];
  const works = [
    declared.length > 0 && [naming?.tool, keyOfArguments(Object.fromEntries(declared))],
    diffs.length > 0 && diffs,
    writes.length > 0 && writes,
    reads.length > 0 && { read: reads },
    replacements.length > 0 && [claims.paths, replacements],
    ...lines,
    ...lines.map(coreOf),
    ...(withParts ? [...lines.flatMap(commandsWithin), ...ofEachFile] : []),
    values && [claims.certain[0]?.tool ?? claims.name, values],
  ].filter(Boolean);
  const shown = works.length > 0 ? works : [[claims.kind, report.titles[0], claims.paths, report.entry.rawInput]];
  return wire ? [...shown, ...worksSent(wire)] : shown;
}

/** A request shows its call whatever the form of the report. A client may have filled in the defaults. */
function worksSent(wire: WireCall): unknown[] {
  const chosen = Object.entries(wire.args).filter(([key, value]) => value !== defaultOf(wire.schema, key));
  return [argumentKeyOf(wire), keyOfArguments(Object.fromEntries(chosen))].map((key) => [wire.mcp.tool, key]);
}

/** Each file with the text that it gets, if the report deletes its files or gives the whole of each. */
function writesOf({ files, kind }: Claims, cwd: string | null): unknown[] | undefined {
  const isKnown = files.length > 0 && (kind === 'delete' || files.every(({ content }) => content !== undefined));
  return isKnown ? files.map(({ path, content }) => writeOf(cwd, path, content)) : undefined;
}

/** A line break at the end of a text makes no other write. */
function writeOf(cwd: string | null, path: unknown, text: unknown): unknown[] {
  return [resolvePath(cwd, spell(path)), typeof text === 'string' ? text.trimEnd() : text];
}
