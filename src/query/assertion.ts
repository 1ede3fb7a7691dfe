import type { Call } from '../model/call.js';
import { CannotTellError, TapsError } from '../model/errors.js';
import { excerpt } from '../model/text.js';
import { selectOverlappingRun } from '../store/queries.js';
import { type Reader, read } from '../store/reader.js';
import { type CallExpectation, validateExpectation } from './expectation.js';
import { explain } from './explain.js';
import { judge, type Outcome } from './judge.js';
import { findRun, RunView } from './run-view.js';

export interface AssertionResult {
  outcome: Outcome;
  /** What was expected and found, for people. */
  message: string;
  run: string;
  /** The calls that match for certain. */
  calls: Call[];
  /** With `cannot-tell`, the evidence that is missing. */
  reasons: string[];
}

export interface RunAddress {
  path: string;
  name: string;
  /** The caller named no run, and got the newest. */
  guessed: boolean;
}

export function evaluateToolCall(
  { path, name, guessed }: RunAddress,
  tool: string,
  expectation: CallExpectation,
): AssertionResult {
  const bounds = validateExpectation(tool, expectation);
  return read(path, (reader) => {
    const view = guessed ? openUncontested(reader, name) : RunView.open(reader, name);
    const model = view.model(expectation.session);
    const judgement = judge(model, { ...expectation, tool }, bounds, view.backlogs);
    const subject = { tool, bounds, db: path, run: name, startedAt: view.row.startedAt, searched: model.calls.length };
    return {
      outcome: judgement.outcome,
      message: explain(judgement, subject),
      run: name,
      calls: judgement.matches.map((match) => match.evidence.call),
      reasons: judgement.outcome === 'cannot-tell' ? judgement.reasons : [],
    };
  });
}

/** With another run active at the same time, "the newest" could be someone else's test. */
function openUncontested(reader: Reader, name: string): RunView {
  reader.refresh();
  const row = findRun(reader, name);
  const other = selectOverlappingRun(reader.db, row);
  if (other) {
    const overlap = `run ${excerpt(other.name)} had traffic after ${excerpt(name)} began`;
    throw new TapsError(
      'AMBIGUOUS_RUN',
      `Name the run to judge: ${overlap}. Use --run NAME, TAPS_RUN, or run(name) in the library.`,
    );
  }
  const unread = reader.backlogs.find(({ run }) => run !== name);
  if (unread)
    throw new CannotTellError(`Cannot tell which run is meant: a journal could not be ingested: ${unread.reason}`);
  return new RunView(reader, row);
}
