import { isOutOfOrder } from '../../model/clocks.js';
import type { RunModel } from '../../model/run.js';
import { read } from '../../store/reader.js';

import { excerpt } from '../../text/text.js';
import { RunCheck } from '../check/run-check.js';
import type { Outcome } from '../expect/judge.js';
import { findGaps } from '../gaps.js';
import { describeTurn, turnsIn, whyAbsenceIsNoProof } from '../idle-runs.js';
import type { Run } from '../run.js';
import { RunView } from '../run-view.js';
import { diffCalls } from './calls.js';
import { type Change, type DiffSide, ignoring, type PreparedSide } from './changes.js';
import { unevenCommands } from './commands.js';
import { unevenFetches } from './fetches.js';
import { diffFiles } from './files.js';
import { diffFindings } from './findings.js';
import { diffTools } from './tools.js';
import { unevenWrites } from './writes.js';

export interface RunDiff {
  /** `pass` if they are the same, `fail` if they certainly differ. */
  outcome: Outcome;
  /** The names of the runs. */
  first: string;
  second: string;
  changes: Change[];
  /** Why there may be other differences, or fewer. */
  doubts: string[];
  /** How many calls and tool definitions were found in both. */
  compared: { calls: number; tools: number };
}

interface DiffOptions extends Partial<Pick<PreparedSide, 'withCommonFolders'>> {
  /** The paths to leave out, such as `result` or `arguments.id`; also `order`, `tools`, `files` and `findings`. */
  ignore?: string[];
  /** What the caller could not compare beside the runs. */
  doubts?: string[];
}

const CUT_OFF = ['cancelled', 'max_tokens', 'max_turn_requests'];

/**
 * How the calls, tools, changed files and findings of the second run differ from the first's. Missing evidence never makes them the same.
 */
export function diffRuns(
  first: DiffSide,
  second: DiffSide,
  { ignore = [], doubts: given = [], withCommonFolders = (json) => json }: DiffOptions = {},
): RunDiff {
  const ignored = ignoring(ignore);
  const renamed = renamedServers(first.model, second.model);
  const one = { ...prepare(first, new Map()), withCommonFolders };
  const other = { ...prepare(second, renamed), withCommonFolders };
  const calls = diffCalls(one, other, ignored);
  const tools = diffTools(one, other, ignored);
  const files = diffFiles(one, other, ignored);

  const isInOrder = ![one, other].some(({ model }) => isOutOfOrder(model.connections));
  const changes = [...calls.changes, ...tools.changes, ...files.changes, ...diffFindings(one, other, ignored)].map(
    (change) => ({ ...change, certain: change.certain && isInOrder }),
  );
  const gaps = [one, other].flatMap(({ name, gaps: own }) => own.map((gap) => `in ${excerpt(name)}, ${gap}`));
  const doubts = [
    ...new Set([
      ...gaps,
      ...workNotDone([one, other]),
      ...unevenStops([one, other]),
      ...calls.doubts,
      ...tools.doubts,
      ...files.doubts,
      ...unevenFetches(one, other, ignored),
      ...(changes.length === 0 ? [unevenWrites, unevenCommands].flatMap((find) => find([one, other], ignored)) : []),
      ...given,
    ]),
  ];
  const undecided = doubts.length + changes.length > 0 ? 'cannot-tell' : 'pass';
  return {
    outcome: changes.some(({ certain }) => certain) ? 'fail' : undecided,
    first: first.name,
    second: second.name,
    changes,
    doubts,
    compared: { calls: calls.compared, tools: tools.compared },
  };
}

/** A whole run, as it stands now. */
export function diffSideOf({ db, name }: Run): DiffSide {
  return read(db, (reader) => diffSideOfView(RunView.open(reader, name)));
}

export function diffSideOfView(view: RunView): DiffSide {
  const check = new RunCheck().include(view.connections);
  const model = view.model(undefined, undefined, (paired) => check.add(paired));
  return { name: view.row.name, model, backlogs: view.backlogs, findings: check.report(model).findings };
}

/** A run that stopped short might have gone on to differ. Two that both did are alike in that, unless one is empty. */
function workNotDone(sides: DiffSide[]): string[] {
  const reasons = sides.map(({ name, model }) =>
    whyAbsenceIsNoProof(model, {}).map((reason) => `in ${excerpt(name)}, ${reason}`),
  );
  const isAlike = reasons.every(({ length }) => length > 0) && sides.every(({ model }) => model.hasMessages);
  return isAlike ? [] : reasons.flat();
}

/** A turn that was cut off might have gone on to differ too, unless the same turn of the other run ended alike. */
function unevenStops(sides: DiffSide[]): string[] {
  const stops = sides.map(({ name, model }) =>
    turnsIn(model, {}).map((turn) => ({ name, turn, key: `${turn.number} ${turn.stopReason}` })),
  );
  const keys = stops.map((own) => new Set(own.map(({ key }) => key)));
  return stops
    .flat()
    .filter(({ turn, key }) => CUT_OFF.includes(turn.stopReason ?? '') && !keys.every((own) => own.has(key)))
    .map(({ name, turn }) => `in ${excerpt(name)}, ${describeTurn(turn)} stopped with ${turn.stopReason}`);
}

function prepare(side: DiffSide, renamed: Map<string, string>): Omit<PreparedSide, 'withCommonFolders'> {
  const gaps = [...side.backlogs, ...findGaps(side.model, { evidence: 'any' })];
  return { ...side, gaps, commonName: (server) => renamed.get(server) ?? server };
}

/** A server answers to several names. One that the first run knows by another of them is still the same server. */
function renamedServers(first: RunModel, second: RunModel): Map<string, string> {
  const unmatched = (own: RunModel, other: RunModel): Map<string, string[]> => {
    const known = new Set(other.servers.map(({ names }) => names[0]));
    return new Map(own.servers.filter(({ names }) => !known.has(names[0])).map(({ names }) => [names[0], names]));
  };
  const candidates = unmatched(first, second);
  const renamed = new Map<string, string>();
  for (const [name, names] of unmatched(second, first)) {
    const [match] = [...candidates].find(([, others]) => others.some((other) => names.includes(other))) ?? [];
    if (match !== undefined && candidates.delete(match)) renamed.set(name, match);
  }
  return renamed;
}
