import { isDefaultDatabase } from '../store/location.js';
import { selectOverlappingRun } from '../store/queries.js';
import { type Reader, read } from '../store/reader.js';
import { CannotTellError, TapsError } from '../text/errors.js';
import { commandLine, excerpt, formatAge } from '../text/text.js';
import type { RunAddress } from './expect/result.js';
import { findRun, RunView } from './run-view.js';

const STALE_AFTER_MS = 3_600_000;

/** The newest run is too old to be the one that is meant, which may be yet to start. */
export class StaleRunError extends TapsError {
  constructor(message: string) {
    super('AMBIGUOUS_RUN', message);
  }
}

/** Where no run was named, refuses a newest run that could be someone else's test, or yesterday's. */
export function readToJudge<Result>({ path, name, guessed }: RunAddress, action: (view: RunView) => Result): Result {
  return read(path, (reader) => action(guessed ? openUncontested(reader, name) : RunView.open(reader, name)));
}

function openUncontested(reader: Reader, name: string): RunView {
  const asOf = Date.now();
  reader.refresh();
  const row = findRun(reader, name);
  const other = selectOverlappingRun(reader.db, row);
  if (other) {
    const overlap = `run ${excerpt(other.name)} was alive at the same time as ${excerpt(name)}`;
    throw new TapsError('AMBIGUOUS_RUN', askForName(overlap, [name, other.name]));
  }
  const unread = reader.backlogs.find(({ run }) => run !== name);
  if (unread)
    throw new CannotTellError(`Cannot tell which run is meant: a journal could not be ingested: ${unread.reason}`);

  const view = new RunView(reader, row, asOf);
  const endedAt = view.connections.reduce((latest, one) => Math.max(latest, one.endedAt ?? asOf), row.startedAt);
  if (asOf - endedAt > STALE_AFTER_MS && isDefaultDatabase(reader.path)) {
    const age = `the newest in the default database, ${excerpt(name)}, ended ${formatAge(endedAt, asOf)}`;
    throw new StaleRunError(askForName(age, [name]));
  }
  return view;
}

function askForName(problem: string, names: string[]): string {
  const flags = names.map((name) => commandLine(name.startsWith('-') ? [`--run=${name}`] : ['--run', name]));
  return `Name the run to judge: ${problem}. Add ${flags.join(' or ')} (or set TAPS_RUN, or use run(name) in the library).`;
}
