import { type ExchangeRecord, FETCHES } from '../model/exchange-log.js';
import { hasMask } from '../model/masks.js';
import type { RunModel } from '../model/run.js';
import { CannotTellError } from '../text/errors.js';
import { asObject, asString, canonicalJson, type JsonObject, stringifyJson } from '../text/json.js';
import { excerpt } from '../text/text.js';
import { listChanges } from './changes/changes.js';
import { reportOn } from './check/run-check.js';
import { labelOf, newFindings } from './diff/findings.js';
import { listingsOf } from './diff/tools.js';
import { turnsWithDisk } from './expect/disk-evidence.js';
import { judge } from './expect/evaluate.js';
import type { CallExpectation, Expectation } from './expect/expectation.js';
import type { Subject } from './expect/judge.js';
import { serversOfSession } from './expect/tool-definitions.js';
import { turnsIn } from './idle-runs.js';
import type { RunView } from './run-view.js';
import { escapeGlob, hasUnpinnedValue, MAX_PINNED, snapshotOfCall, steady, steadyTool } from './snapshot.js';
import { ordersOf } from './snapshot-order.js';
import type { NamePattern } from './value-matchers.js';

export interface Snapshot {
  expectations: Expectation[];
  /** What a reader of the file should know, such as what was left out. */
  remarks: string[];
}

/** Nobody edits more than this by hand, and each is judged against every call. */
const MAX_DISTINCT_CALLS = 200;
const MAX_FETCHES = 50;
/** Only the fields that are given are compared, so one that a tool gains would go unnoticed. */
const ABSENT_FIELDS = Object.fromEntries(
  ['title', 'description', 'outputSchema', 'annotations', 'execution', 'icons', '_meta'].map((key) => [key, null]),
);
/** What a result may have beside its text. The expectation of a call that lacks it would not notice its coming. */
const EXTRAS = {
  structuredContent: { structuredContent: { $any: true } },
  'a block that is no text': { content: { $include: [{ type: { $pattern: '^(image|audio|resource)' } }] } },
};

/** Expectations that a run meets. Each is judged before it is kept, so the snapshot always passes on its own run. */
export function snapshotOf(view: RunView, session: string | undefined): Snapshot {
  const secrets = view.newSecrets();
  const model = view.model(session, secrets);
  const subject: Subject = { model, backlogs: view.backlogs, frames: () => view.frames(), secrets };
  const expectations: Expectation[] = [];
  const doubts = new Set<string>();
  /** Keeps the first that holds of some alternatives, of which the first `equals` are as good as each other. */
  const keep = (alternatives: Iterable<Expectation>, equals = 1): void => {
    const reasons: (string | undefined)[] = [];
    for (const expectation of alternatives) {
      const judgement = judge(subject, { ...expectation, session });
      // A name, such as a resource's, may hold a secret too.
      if (secrets.maskValue(expectation) !== expectation) {
        reasons.push('a name holds a secret');
        continue;
      }
      if (judgement.outcome === 'pass') {
        expectations.push(expectation);
        break;
      }
      reasons.push(judgement.reasons[0]);
    }
    if (reasons.length >= equals && reasons[0]) doubts.add(secrets.maskMessage(reasons[0]));
  };
  function* everLooser(one: CallExpectation): Generator<Expectation> {
    const { tool, server, status, evidence } = one;
    const named = { tool, server, ...(evidence && { evidence }) };
    for (const form of [one, { ...named, status }, named]) {
      yield { ...form, count: judge(subject, { ...form, session }).matches.length || 1 };
      yield form;
    }
  }

  const calls = model.calls.filter(
    ({ places }) => session === undefined || places.some((place) => place.session === session),
  );
  const sent = calls.filter(({ wire }) => wire);
  const pinned = calls.filter(({ call }) => call.wire || call.status === 'denied');
  const masked = pinned.map(({ call }) => secrets.maskValue(call));
  const wanted = masked.map(snapshotOfCall);
  const distinct = withoutDuplicates(wanted);
  for (const one of distinct.slice(0, MAX_DISTINCT_CALLS)) keep(everLooser(one));
  // Without a total, one more call of a known tool with other arguments, or on another server, would break nothing.
  const steps = wanted.filter((_, index) => pinned[index]?.wire);
  for (const named of withoutDuplicates(steps.map(({ tool, server }) => ({ tool, server }))).slice(
    0,
    MAX_DISTINCT_CALLS,
  ))
    keep(
      [{ tool: named.tool }, named].map((one) => ({
        ...one,
        count: judge(subject, { ...one, session }).matches.length,
      })),
    );
  for (const server of new Set(steps.map((step) => step.server)))
    for (const [extra, resultInclude] of Object.entries(EXTRAS)) {
      const max = judge(subject, { server, resultInclude, session }).matches.length;
      keep([{ name: `no ${max > 0 ? 'further ' : ''}result with ${extra}`, server, resultInclude, max }]);
    }

  if (withoutDuplicates(steps).length > 1) {
    const { orders, open } = ordersOf(sent, steps);
    for (const alternatives of orders) keep(alternatives);
    for (const doubt of open) doubts.add(doubt);
  }
  const toolsOf = (some: typeof calls): NamePattern[] =>
    withoutDuplicates(
      some
        .map(({ call }) => call)
        .sort((a, b) => Number(a.tool > b.tool) - Number(a.tool < b.tool))
        .map(steadyTool),
    );
  keep([{ onlyTools: toolsOf(sent) }, { onlyTools: toolsOf(calls), evidence: 'any' }], 2);
  // A subagent leaves the agent's own tools open, but not those of a server.
  if (!expectations.some((one) => 'onlyTools' in one))
    for (const server of new Set(model.servers.map(({ names }) => names[0])))
      keep([{ server, onlyTools: toolsOf(sent.filter(({ account }) => account.serverNames.includes(server))) }]);

  for (const alternatives of expectationsOfChanges(model, session)) keep(alternatives);
  for (const expectation of otherExpectations(model, session)) keep([expectation]);
  if (expectations.length === 0)
    throw new CannotTellError(
      `Cannot tell what run ${excerpt(view.row.name)} did: ${[...doubts][0] ?? 'it has no calls or turns'}`,
    );
  keep([{ onlyFindings: newFindings([], reportOn(subject, session).findings).map(labelOf) }]);
  const { definitions, openFields } = definitionsOf(subject, session);
  for (const expectation of definitions) keep([expectation]);
  const longTools = [...new Set(masked.filter(hasUnpinnedValue).map(({ tool }) => tool))].join(', ');
  const remarks = [
    ...(longTools
      ? [`It does not pin values of over ${MAX_PINNED} characters, in calls of ${excerpt(longTools)}.`]
      : []),
    ...(openFields.length > 0
      ? [
          `It does not pin the fields of definitions that hold a secret: ${excerpt(secrets.maskMessage(openFields.join(', ')))}.`,
        ]
      : []),
    ...(distinct.length > MAX_DISTINCT_CALLS
      ? [`Only the first ${MAX_DISTINCT_CALLS} of ${distinct.length} different calls are here.`]
      : []),
    ...(calls.length > pinned.length
      ? ["It does not pin what the agent's own tools were given, such as commands."]
      : []),
    ...[...doubts].slice(0, 3).map((doubt) => `Some expectations are left out or loosened: ${doubt}.`),
  ];
  return { expectations: withoutDuplicates(expectations), remarks };
}

/** Each file that the disk shows as changed, and that no other did. */
function* expectationsOfChanges(model: RunModel, session: string | undefined): Generator<Expectation[]> {
  const turns = turnsWithDisk(model, { session });
  if (turns.length === 0) return;
  const changes = turns.flatMap(listChanges).filter(({ verdict }) => verdict !== 'phantom');
  // In a glob, a first `!` negates, and `~`, `^` and a list with spaces are refused as slips.
  const patternOf = (path: string): NamePattern =>
    steady(path) === path
      ? path.replace(/^(?=[!~^$])/, './').replace(/\{(?=.*,)/g, '?')
      : { $pattern: asString(asObject(steady(path)).$pattern) ?? '^[^/]+$' };
  for (const { path, change, verdict } of changes.slice(0, MAX_DISTINCT_CALLS))
    if (verdict !== 'reported-only')
      yield [change === 'deleted' ? { fileDeleted: patternOf(path) } : { fileWritten: patternOf(path) }];
  const paths = [...new Set(changes.map(({ path }) => path))].sort();
  if (paths.length <= MAX_DISTINCT_CALLS) yield [{ onlyWrites: paths.map(patternOf) }];
}

function* otherExpectations(model: RunModel, session: string | undefined): Generator<Expectation> {
  const named = ({ method, key }: typeof FETCHES.prompt): { name: string; status: ExchangeRecord['status'] }[] => {
    const uses = model.exchanges
      .filter((exchange) => exchange.method === method && !exchange.retried)
      .flatMap(({ params, status }) => {
        const name = params[key];
        return typeof name === 'string' && steady(name) === name ? { name: escapeGlob(name), status } : [];
      });
    return withoutDuplicates(uses).slice(0, MAX_FETCHES);
  };
  for (const { name, status } of named(FETCHES.resource)) yield { resource: name, status };
  for (const { name, status } of named(FETCHES.prompt)) yield { prompt: name, status };

  const endings = turnsIn(model, { session }).map(({ number, error, stopReason }) => ({
    stopReason: error ? 'error' : stopReason,
    turn: number,
  }));
  for (const { stopReason, turn } of withoutDuplicates(endings).slice(0, MAX_DISTINCT_CALLS)) {
    if (stopReason === null) continue;
    const alike = endings.filter((one) => one.stopReason === stopReason);
    if (alike.length < endings.length)
      yield { stopReason, turn, count: alike.filter((one) => one.turn === turn).length };
    else if (turn === endings[0]?.turn) {
      yield { stopReason };
      // A run that stopped after its first turn would meet that too.
      if (alike.length > 1) yield { stopReason, min: alike.length };
    }
  }
  if (endings.length > 0) yield { name: 'no further turn', answer: { $any: true }, max: endings.length };
  if (model.agents.length === 0 || model.servers.length === 0) return;
  for (const verdict of ['phantom', 'contradicted', 'unreported'] as const) yield { verdict, never: true };
}

/** The tools of each server, and the fields that are left out of them, as in "description of quote". */
function definitionsOf(
  { model, secrets }: Subject,
  session: string | undefined,
): { definitions: Expectation[]; openFields: string[] } {
  const openFields: string[] = [];
  const fieldsOf = (tool: string, definition: unknown): JsonObject => {
    const fields = Object.entries({ ...ABSENT_FIELDS, ...asObject(definition) }).filter(([key]) => key !== 'name');
    // A secret must not be written, and a mask in its place could not be compared.
    const open = fields.filter(([, value]) => hasMask(stringifyJson(secrets?.maskValue(value) ?? value)));
    openFields.push(...open.map(([key]) => `${key} of ${tool}`));
    return Object.fromEntries(fields.filter((field) => !open.includes(field)));
  };
  const definitions = [...listingsOf({ servers: serversOfSession(model, session) })]
    .filter(([, { listed }]) => listed)
    .map(([server, listing]) => ({
      server,
      toolDefinitions: Object.fromEntries([...listing.definitions].map(([tool, one]) => [tool, fieldsOf(tool, one)])),
    }));
  return { definitions, openFields };
}

function withoutDuplicates<Value>(values: Value[]): Value[] {
  return [...new Map(values.map((value) => [canonicalJson(value), value])).values()];
}
