import * as z from 'zod/mini';
import type { Call } from '../../model/call.js';
import { locateDatabase } from '../../store/location.js';
import { read } from '../../store/reader.js';
import { excerpt } from '../../text/text.js';
import { parseDuration } from '../../text/units.js';
import { type CallFilter, SCOPE, type Scope } from '../call-filter.js';
import { type Change, listChanges } from '../changes/changes.js';
import type { CheckOptions } from '../check/findings.js';
import { overviewOf } from '../derived/overview.js';
import type { Expectation } from '../expect/expectation.js';
import { errorOf } from '../expect/judge.js';
import { NAME, refuseExtraArguments, validateOptions } from '../options.js';
import { findCalls } from './calls.js';
import { findChanges } from './changes.js';
import { checkRuns } from './check.js';
import { ChosenRuns } from './chosen-runs.js';
import { evaluateRuns } from './expect.js';
import { isMiss } from './outcomes.js';
import type { Overview, ResultsOfRuns, RunAssertion, RunCheckResult, RunOutcome } from './results.js';

export interface RunSelection {
  /** `TAPS_DB` or the default database, unless given. */
  db?: string;
  /** The runs that were active since then: an age such as `7d`, a date, or epoch milliseconds. */
  since?: string | Date | number;
  /** The runs whose name matches this glob. */
  runs?: string;
}

const SINCE = z.custom<RunSelection['since']>(
  (value) => Number.isFinite(timeOf(value)),
  'must be an age such as 7d, a Date, or epoch milliseconds',
);
const MAX_EXPLAINED = 5;

/** Many runs of one database. Every method chooses them afresh. */
export class Runs {
  /** The path of their database. */
  readonly db: string;
  readonly #selection: RunSelection;

  constructor(db: string, selection: RunSelection) {
    this.db = db;
    this.#selection = selection;
  }

  /** The names of the runs, newest first. */
  names(): string[] {
    return this.#read(({ runs }) => runs.map(({ name }) => name));
  }

  calls(filter: CallFilter = {}): (Call & { run: string })[] {
    return this.#read(
      (chosen) =>
        [...findCalls(chosen, filter)].flatMap(({ run, whole }) => whole().map((call) => ({ run: run.name, ...call }))),
      filter?.session,
    );
  }

  changes(scope: Scope = {}): (Change & { run: string })[] {
    validateOptions('scope', scope, SCOPE);
    return this.#read(
      (chosen) =>
        findChanges(chosen, scope).flatMap(({ run, turns }) =>
          turns()
            .flatMap(listChanges)
            .map((change) => ({ run: run.name, ...change })),
        ),
      scope.session,
    );
  }

  stats(): Overview {
    return this.#read(({ reader, runs, selection }) => overviewOf(reader.db, runs, selection.since));
  }

  /** One result for each run and expectation. */
  evaluate(expectations: Expectation | readonly Expectation[], ...extra: never[]): ResultsOfRuns<RunAssertion> {
    refuseExtraArguments(extra);
    const { outcome, reasons, results } = this.#read((chosen) => evaluateRuns(chosen, expectations));
    return { outcome, reasons, results };
  }

  /** Judges as `evaluate` does, and throws an `AssertionFailedError` or a `CannotTellError` unless all holds. */
  assert(expectations: Expectation | readonly Expectation[], ...extra: never[]): ResultsOfRuns<RunAssertion> {
    return passed(this.evaluate(expectations, ...extra), ({ message }) => message ?? '');
  }

  evaluateChecks(options?: CheckOptions): ResultsOfRuns<RunCheckResult> {
    return this.#read((chosen) => checkRuns(chosen, options), options?.session);
  }

  assertChecks(options?: CheckOptions): ResultsOfRuns<RunCheckResult> {
    return passed(this.evaluateChecks(options), ({ run, findings, reasons }) => {
      const error = findings.find(({ level }) => level === 'error');
      return `Run ${excerpt(run)}: ${excerpt(error ? `${error.rule}: ${error.message}` : `cannot tell: ${reasons[0]}`, 500)}`;
    });
  }

  #read<Result>(action: (chosen: ChosenRuns) => Result, session?: unknown): Result {
    const { since, runs } = this.#selection;
    const selection = {
      runs,
      since: since === undefined ? undefined : timeOf(since),
      session: typeof session === 'string' ? session : undefined,
    };
    return read(this.db, (reader) => action(new ChosenRuns(reader, selection, true)));
  }
}

/** All runs of a database, or some of them. Throws if it is missing or not ours. */
export function openRuns(selection: RunSelection = {}): Runs {
  validateOptions('selection', selection, { db: NAME, since: SINCE, runs: NAME });
  const path = locateDatabase(selection.db);
  read(path, () => {});
  return new Runs(path, selection);
}

function timeOf(since: unknown): number {
  if (typeof since === 'string') return Date.now() - (parseDuration(since) ?? Number.NaN);
  // A test runner may bring its own class of dates, so `instanceof` would not do.
  return typeof since === 'number' || Object.prototype.toString.call(since) === '[object Date]'
    ? Number(since)
    : Number.NaN;
}

function passed<Result extends { outcome: RunOutcome }>(
  judged: ResultsOfRuns<Result>,
  describe: (result: Result) => string,
): ResultsOfRuns<Result> {
  const misses = judged.results.filter(({ outcome }) => isMiss(outcome));
  const messages = [
    ...misses.slice(0, MAX_EXPLAINED).map(describe),
    ...(misses.length > MAX_EXPLAINED ? [`and ${misses.length - MAX_EXPLAINED} more`] : []),
    ...judged.reasons.map((reason) => `Cannot tell: ${reason}`),
  ];
  const error = errorOf([{ outcome: judged.outcome, message: messages.join('\n\n') }]);
  if (error) throw error;
  return judged;
}
