import type { Call } from '../../model/call.js';
import type { RunModel } from '../../model/run.js';
import { kindOfFile } from '../../query/changes/changes.js';
import { changesOfTurns } from '../../query/changes/judge-turns.js';
import { excerptsOf } from '../../query/derived/call-rows.js';
import { describeCost } from '../../query/describe-entry.js';
import type { CallChange, Change, DiffSide } from '../../query/diff/changes.js';
import { diffRuns, diffSideOfView } from '../../query/diff/diff.js';
import { findRun, RunView } from '../../query/run-view.js';
import { totalOf } from '../../query/stats/stats.js';
import { selectRevision } from '../../store/derived/revisions.js';
import { countFrames } from '../../store/frame-positions.js';
import type { Reader } from '../../store/reader.js';
import { TapsError } from '../../text/errors.js';
import { excerptJson } from '../../text/json.js';
import { append } from '../../text/lists.js';
import { commandLine, excerpt, formatDuration } from '../../text/text.js';
import type { Query } from '../api.js';
import type { ComparedCall, ComparedRow, Comparison } from '../database-api.js';

/** Both runs are read in one go, and the page waits meanwhile. */
const MAX_FRAMES = 200_000;

const MAX_DIFFERENCES = 20;
const MAX_DOUBTS = 10;

type CallPair = Omit<CallChange, 'change' | 'tool' | 'server'> & Pick<ComparedRow, 'change'>;

/** Sets two runs side by side, with the differences that `taps diff` finds. It keeps the last result. */
export class Comparer {
  #last: { key: string; whole: Comparison } | undefined;

  compare(reader: Reader, { runs: names, onlyChanges, limit }: Query<'comparison'>): Comparison {
    const rows = [findRun(reader, names[0]), findRun(reader, names[1])] as const;
    const key = JSON.stringify(rows.map((row) => [row, selectRevision(reader.db, row.id)]));
    if (this.#last?.key !== key) {
      const long = rows.find((row) => countFrames(reader.db, row, MAX_FRAMES + 1) > MAX_FRAMES);
      const command = commandLine(['taps', 'diff', '--db', reader.path, ...names]);
      if (long) throw new TapsError('USAGE', `Run ${excerpt(long.name)} is too long to compare here. Use: ${command}`);
      const whole = comparisonOf(
        diffSideOfView(RunView.checked(reader, rows[0])),
        diffSideOfView(RunView.checked(reader, rows[1])),
      );
      this.#last = { key, whole };
    }
    const { whole } = this.#last;
    const wanted = onlyChanges ? whole.rows.filter(({ change }) => change !== 'same') : whole.rows;
    return { ...whole, rows: wanted.slice(0, limit), total: wanted.length };
  }
}

function comparisonOf(first: DiffSide, second: DiffSide): Comparison {
  const { outcome, changes, doubts } = diffRuns(first, second);
  const [ofFirst, ofSecond] = [figuresOf(first.model), figuresOf(second.model)];
  const callChanges = changes.filter((change) => change.type === 'call');
  const otherRows = changes.flatMap((change) => (change.type === 'call' ? [] : rowOf(change)));
  const rows = [...alignedRows(first.model, second.model, callChanges), ...otherRows];
  const figures = Object.entries(ofFirst).flatMap(([name, value]): Comparison['figures'] =>
    value || ofSecond[name] ? [[name, value, ofSecond[name] ?? '']] : [],
  );
  return {
    outcome,
    doubts: doubts.slice(0, MAX_DOUBTS),
    figures,
    changeCount: changes.length,
    rows,
    total: rows.length,
  };
}

/**
 * Sets the calls of two runs side by side, in the order of the second. The calls that no change names are alike, and in
 * the same order in both.
 */
function alignedRows(first: RunModel, second: RunModel, changes: CallChange[]): ComparedRow[] {
  const changesOf = new Map<Call | null, CallChange[]>();
  for (const change of changes) for (const call of [change.first, change.second]) append(changesOf, call, change);
  const unchanged = first.calls
    .map(({ call }) => call)
    .filter((call) => !changesOf.has(call))
    .reverse();
  const dropped = changes.filter(({ change }) => change === 'dropped').reverse();
  const rows: ComparedRow[] = [];
  for (const { call } of second.calls) {
    const own: CallPair[] = changesOf.get(call) ?? [
      { type: 'call', change: 'same', certain: true, differences: [], first: unchanged.pop() ?? null, second: call },
    ];
    const place = own.some(({ change }) => change === 'reordered') ? 0 : (own[0]?.first?.number ?? 0);
    while ((dropped.at(-1)?.first?.number ?? place) < place) rows.push(rowOf(dropped.pop() as CallChange));
    rows.push(...own.map(rowOf));
  }
  return [...rows, ...dropped.reverse().map(rowOf)];
}

function rowOf(change: Exclude<Change, CallChange> | CallPair): ComparedRow {
  const shown = (value: unknown): string => (value === undefined ? 'nothing' : excerptJson(value, 300));
  const { certain, differences } = change;
  return {
    change: change.change,
    certain,
    label: labelOf(change),
    calls: change.type === 'call' ? [briefCall(change.first), briefCall(change.second)] : [null, null],
    differences: differences
      .slice(0, MAX_DIFFERENCES)
      .map(({ path, first, second }) => ({ path: excerpt(path), values: [shown(first), shown(second)] })),
  };
}

function labelOf(change: Exclude<Change, CallChange> | CallPair): string {
  if (change.type === 'call') return '';
  if (change.type === 'file') return `The file ${excerpt(change.file.path, 200)} was ${change.file.kind}`;
  if (change.type === 'finding') return `The finding ${change.finding.rule}: ${change.finding.message}`;
  return `The definition of ${excerpt(change.tool)}${change.server === null ? '' : ` on ${excerpt(change.server)}`}`;
}

function briefCall(call: Call | null): ComparedCall | null {
  if (!call) return null;
  const { number, tool, status } = call;
  return { number, tool: tool.slice(0, 200), status, ...excerptsOf(call) };
}

/** A figure that a run does not have is empty. */
function figuresOf(model: RunModel): Record<string, string> {
  const { calls, errors, turns, tokens, costs } = totalOf(model.sessions, model.calls);
  const works = changesOfTurns(model);
  const timed = new Set(model.connections.flatMap(({ id, timed }) => (timed ? id : [])));
  const tookMs = works.reduce(
    (sum, { turn }) => sum + (timed.has(turn.connection) ? (turn.endedAt ?? turn.startedAt) - turn.startedAt : 0),
    0,
  );
  const changes = works.reduce((sum, work) => sum + work.files.filter((file) => kindOfFile(work, file)).length, 0);
  return {
    Turns: turns > 0 ? String(turns) : '',
    'Time in turns': tookMs > 0 ? formatDuration(tookMs) : '',
    Calls: String(calls),
    'Failed calls': String(errors),
    Changes: changes > 0 ? String(changes) : '',
    Tokens: tokens?.total.toLocaleString('en-US') ?? '',
    Cost: costs.map(describeCost).join(', '),
  };
}
