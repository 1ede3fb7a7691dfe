import type { Call } from '../../model/call.js';
import { type SummarizedRun, selectCalls } from '../../store/derived/queries.js';
import type { CallRow } from '../../store/derived/schema.js';
import { parseJson } from '../../text/json.js';
import type { CallFilter } from '../call-filter.js';
import { DOUBT_OF_STATUS, excerptsOf, rowMatcher } from '../derived/call-rows.js';
import { validateFilter } from '../expect/validate.js';
import { listCalls } from '../run-view.js';
import type { ChosenRuns } from './chosen-runs.js';

/** What a table shows of a call. */
export type CallLine = Pick<
  CallRow,
  'number' | 'tool' | 'server' | 'session' | 'turn' | 'status' | 'verdict' | 'durationMs' | 'input' | 'output' | 'fault'
>;

export interface CallsOfRun {
  run: SummarizedRun;
  lines: CallLine[];
  /** Gives the matching calls in full, for which the run may have to be folded. */
  whole(): Call[];
  /** How many more calls may match. */
  doubtful: number;
}

const RUNS_AT_ONCE = 20;

/** The calls that match for certain, run by run. A run is folded only if its rows cannot decide. */
export function* findCalls(chosen: ChosenRuns, filter: CallFilter, runs = chosen.runs): Generator<CallsOfRun> {
  validateFilter(filter);
  const { since = Number.NEGATIVE_INFINITY } = chosen.selection;
  const isRecent = ({ startedAt }: { startedAt: number }): boolean => startedAt >= since;
  const match = rowMatcher(filter);
  const status = filter.evidence === 'reported' ? undefined : filter.status;
  const waiting = runs.filter(({ calls }) => calls > 0);
  while (waiting.length > 0) {
    const batch = waiting.splice(0, status === undefined ? RUNS_AT_ONCE : waiting.length);
    const rowsOfRuns = selectCalls(chosen.reader.db, batch, status, DOUBT_OF_STATUS);
    for (const run of batch) {
      const rows = (rowsOfRuns.get(run.id) ?? []).filter(isRecent);
      const matches = rows.map(match);
      const fold = () => listCalls(chosen.view(run), filter, isRecent);
      if (matches.includes('ask-frames')) {
        const { calls, doubtful } = fold();
        yield { run, lines: calls.map((call) => ({ ...call, ...excerptsOf(call) })), whole: () => calls, doubtful };
        continue;
      }
      const lines = rows.filter((_, index) => matches[index] === 'certain');
      const whole = (): Call[] =>
        lines.every(({ record }) => record !== null)
          ? lines.map(({ record }) => parseJson(record ?? '') as Call)
          : fold().calls;
      yield { run, lines, whole, doubtful: matches.filter((one) => one === 'possible').length };
    }
  }
}
