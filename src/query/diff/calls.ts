import type { Call } from '../../model/call.js';
import { hasMask } from '../../model/masks.js';
import type { CallEvidence } from '../../model/run.js';
import {
  asObject,
  asObjects,
  asString,
  canonicalJson,
  type JsonObject,
  parseJson,
  stringifyJson,
  withoutUndefined,
} from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { turnsIn } from '../idle-runs.js';
import { type Alignment, align, type Keyed } from './align.js';
import {
  type CallChange,
  compareValues,
  type Ignored,
  type PartDiff,
  type PreparedSide,
  steadyFolders,
  type ValueChange,
} from './changes.js';
import { withoutOwnIds, withoutOwnNotes } from './own-notes.js';
import { raceTest, type Timed } from './races.js';
import { writtenBy } from './writes.js';

interface KeyedCall extends Keyed, Timed {
  masked: boolean;
  /** The call's server, tool and arguments. */
  request: string;
  /** The fields that are compared. */
  fields: JsonObject;
  /** Why its outcome is not known. */
  outcomeDoubt: string | undefined;
  /** The call's run has other calls with the same tool and arguments. */
  repeated: boolean;
}

const ACCUSATIONS = ['phantom', 'contradicted', 'unreported'];

export function diffCalls(one: PreparedSide, other: PreparedSide, ignored: Ignored): PartDiff<CallChange> {
  const [first, second] = [keyedCalls(one, ignored), keyedCalls(other, ignored)];
  const byRequest = changesIn(align(first, second), one, other, ignored);
  if (byRequest.changes.length < 2 || ![...first, ...second].some(({ repeated }) => repeated)) return byRequest;

  // Where a request is repeated, as in polling, its outcomes may tell better which is which.
  const rekeyed = (calls: KeyedCall[]): KeyedCall[] => calls.map((call) => ({ ...call, key: contentOf(call) }));
  const byContent = changesIn(align(rekeyed(first), rekeyed(second)), one, other, ignored);
  return byContent.changes.length < byRequest.changes.length ? byContent : byRequest;
}

/** A difference is certain unless calls that a recording lacks could explain it. */
function changesIn(
  { pairs, dropped, added }: Alignment<KeyedCall>,
  one: PreparedSide,
  other: PreparedSide,
  ignored: Ignored,
): PartDiff<CallChange> {
  const [firstIsWhole, secondIsWhole] = [one.gaps.length === 0, other.gaps.length === 0];
  const changes = [
    ...dropped.map(({ call }) => changeOf('dropped', call, null, wouldShow(other, call))),
    ...added.map(({ call }) => changeOf('added', null, call, wouldShow(one, call))),
  ];
  const doubts: string[] = [];
  const bothHaveAgents = [one, other].every(({ model }) => model.agents.length > 0);
  if (!bothHaveAgents && [...dropped, ...added].some(({ call }) => !call.wire))
    doubts.push('only one run has a tapped agent, to report the calls that are not on the wire');
  // The numbers of turns mean the same only in two whole conversations of one length.
  const [firstTurns, secondTurns] = [one, other].map(({ model }) => turnsIn(model, {}).length);
  const withTurns = firstIsWhole && secondIsWhole && firstTurns === secondTurns && !ignored.has('order');
  const onlyRaced = raceTest(pairs);
  for (const pair of pairs) {
    const { first, second, moved } = pair;
    const { found, unknown } = comparePair(first, second, {
      withVerdicts: bothHaveAgents,
      withTurns: withTurns && !moved,
    });
    const where = `call ${first.call.number} of ${excerpt(one.name)} and call ${second.call.number} of ${excerpt(other.name)}`;
    for (const reason of unknown) doubts.push(`${where}: ${reason}`);
    // A call that one run lacks may be the true partner of one that it repeats, or that the other changed.
    const surelyPaired = (firstIsWhole && secondIsWhole) || !(first.repeated || second.repeated);
    const certain = first.request === second.request ? surelyPaired : firstIsWhole || secondIsWhole;
    if (found.length > 0) changes.push(changeOf('changed', first.call, second.call, certain, found));
    if (moved && !ignored.has('order') && !onlyRaced(pair))
      changes.push(changeOf('reordered', first.call, second.call, surelyPaired));
  }
  const placeOf = ({ first, second }: CallChange): number => (second ?? first)?.number ?? 0;
  return { changes: changes.sort((a, b) => placeOf(a) - placeOf(b)), doubts, compared: pairs.length };
}

function wouldShow({ gaps, model }: PreparedSide, { wire }: Call): boolean {
  return gaps.length === 0 && (wire !== null || model.agents.length > 0);
}

function keyedCalls(side: PreparedSide, ignored: Ignored): KeyedCall[] {
  const { model, commonName } = side;
  const live = new Set(model.connections.filter((connection) => connection.live).map(({ id }) => id));
  const counts = new Map<string, number>();
  const calls = model.calls.map((evidence) => {
    const { call, account } = evidence;
    const fields = ignored.strip(
      rewritten(fieldsOf(evidence), (json) => steadyFolders(side, withoutOwnIds(json, evidence))),
    );
    // An unknown agent's tool may be known only by a title, with a path in it.
    const kind = steadyFolders(side, JSON.stringify([call.server && commonName(call.server), call.tool]));
    const key = kind + canonicalJson(fields.arguments ?? fields.title);
    counts.set(key, (counts.get(key) ?? 0) + 1);
    const running = call.status === 'pending' && live.has(call.wire?.connection ?? '');
    const outcomeDoubt = account.outcomeDoubt ?? (running ? 'it is still running' : undefined);
    const masked = account.masked || hasMask(stringifyJson(fields.written ?? null));
    const sent = evidence.wire && { start: evidence.wire.frames[0] ?? 0, end: evidence.wire.endFrame };
    return { call, sent, masked, fields, kind, key, request: key, outcomeDoubt };
  });
  const keyed = calls.map((call) => ({ ...call, repeated: (counts.get(call.key) ?? 0) > 1 }));
  if (!ignored.has('order')) return keyed;
  return keyed
    .map((call) => ({ call, content: contentOf(call) }))
    .sort((a, b) => Number(a.content > b.content) - Number(a.content < b.content))
    .map(({ call }) => call);
}

function contentOf({ request, fields: { status, result, error, written } }: KeyedCall): string {
  return request + canonicalJson([status, result, error, written]);
}

function comparePair(
  first: KeyedCall,
  second: KeyedCall,
  { withVerdicts, withTurns }: { withVerdicts: boolean; withTurns: boolean },
): { found: ValueChange[]; unknown: string[] } {
  const unknown: string[] = [];
  const names: string[] = [];
  const compared = (name: string): boolean => name in first.fields;
  const lacks = (name: string): boolean => (first.fields[name] === null) !== (second.fields[name] === null);

  if (compared('arguments') && lacks('arguments')) unknown.push('only one run shows the arguments');
  else names.push('arguments');
  const optional = ['title', 'targets', 'kind', 'written', ...(withTurns ? ['turn'] : [])];
  names.push(...optional.filter((name) => compared(name) && name in second.fields));

  const outcomeDoubt = first.outcomeDoubt ?? second.outcomeDoubt;
  if (outcomeDoubt === undefined) names.push('status');
  else if (['status', 'result', 'error'].some(compared)) unknown.push(outcomeDoubt);
  if (outcomeDoubt === undefined && (first.call.wire === null) === (second.call.wire === null))
    names.push('result', 'error');
  else if (outcomeDoubt === undefined && compared('result') && first.call.status === second.call.status)
    unknown.push('only one run has it on the wire');

  if (withVerdicts && [first, second].some(({ call }) => ACCUSATIONS.includes(call.verdict ?? '')))
    names.push('verdict');

  const masked = first.masked || second.masked;
  const results = names.map((name) => compareValues(name, [first.fields[name], second.fields[name]], masked));
  for (const path of results.flatMap(({ hidden }) => hidden)) unknown.push(`${excerpt(path)} is masked`);
  return { found: results.flatMap(({ found }) => found), unknown };
}

function changeOf(
  change: CallChange['change'],
  first: Call | null,
  second: Call | null,
  certain: boolean,
  differences: ValueChange[] = [],
): CallChange {
  const { tool, server } = (first ?? second) as Call;
  return { type: 'call', change, tool, server, certain, differences, first, second };
}

/** What is compared of a call. */
function fieldsOf(evidence: CallEvidence): JsonObject {
  const { call, report, unsent, session } = evidence;
  const { status, error, verdict } = call;
  // A report's input may be no object, such as a patch. With none or an empty one, its title and targets say what was asked.
  const input = withoutOwnNotes(call.arguments ?? report?.rawInput ?? null, unsent);
  const isBare = input === null || (!call.wire && canonicalJson(input) === '{}');
  const title = isBare ? { title: report?.title, targets: targetsOf(evidence) } : {};
  // Agents give one server's tool different kinds, and the wire says what it is.
  const kind = call.wire ? undefined : (call.kind ?? undefined);
  const optional = withoutUndefined({
    kind,
    written: writtenBy((unsent?.requests ?? []).map((entry) => [session, entry])),
    turn: call.turn ?? undefined,
  });
  return { arguments: input, ...title, ...optional, status, result: resultOf(evidence), error, verdict };
}

/** The paths that a report names, and the files and commands that its call asked for. */
function targetsOf({ report, unsent }: CallEvidence): string[] {
  const work = [...(unsent?.requests ?? []), ...(unsent?.terminals ?? [])];
  const paths = (report?.locations ?? []).map((location) => asString(asObject(location).path) ?? '');
  return [...new Set([...paths, ...work.map((entry) => (entry.kind === 'file' ? entry.path : entry.command))])].sort();
}

function rewritten(fields: JsonObject, rewrite: (json: string) => string): JsonObject {
  const text = stringifyJson(fields);
  const steady = rewrite(text);
  return steady === text ? fields : asObject(parseJson(steady));
}

/** A result without `_meta`, which holds traces and versions, and without defaults that only some revisions send. */
function resultOf(evidence: CallEvidence): JsonObject | null {
  const { wire, result, status, exitCode } = evidence.call;
  if (wire)
    return result && { ...result, _meta: undefined, resultType: undefined, isError: result.isError || undefined };
  if (status !== 'success' && status !== 'error') return null;
  return { ...reportedResult(evidence), exitCode: exitCode || undefined };
}

/** The raw output repeats the content, with times and ids, so it counts only where there is nothing else. */
function reportedResult({ call, report, unsent }: CallEvidence): JsonObject {
  const text = call.reported?.text;
  const diffs = (unsent?.diffs ?? []).map(withoutMeta);
  const blocks = asObjects((report?.content ?? []).map((item) => asObject(item).content));
  const others = blocks.filter(({ type }) => type !== 'text').map(withoutMeta);
  const shown = { text, content: others.length > 0 ? others : undefined };
  if (diffs.length > 0) return { ...shown, diffs };
  return text || shown.content ? shown : { text, output: withoutOwnNotes(report?.rawOutput ?? undefined, unsent) };
}

function withoutMeta(block: unknown): JsonObject {
  return { ...asObject(block), _meta: undefined };
}
