import type { RunSummary } from '../protocol/frame.js';
import { Recording } from '../query/recording.js';
import { Run } from '../query/run.js';
import { RunView } from '../query/run-view.js';
import { locateDatabase } from '../store/location.js';
import { selectOverlappingRun, selectRun } from '../store/queries.js';
import { read, readEach } from '../store/reader.js';
import { formatAge, printable } from '../text/text.js';
import { runNameOf } from './flags.js';
import { paint, warn } from './output.js';

interface RunFlags {
  db: string | undefined;
  run: string | undefined;
}

/** Each server of one editor has a run of its own, so the newest may well be an idle one. */
export function chosenRun(args: RunFlags): Run {
  const name = runNameOf(args);
  const run = new Recording(locateDatabase(args.db)).run(name);
  if (name !== undefined) return run;
  const other = read(run.db, ({ db }) => {
    const row = selectRun(db, run.name);
    return row && selectOverlappingRun(db, row);
  });
  const did = other?.hadTraffic ? 'had traffic' : 'was alive';
  if (other) warn(`this is run ${run.name}, the newest; run ${other.name} ${did} after it began. Choose with --run.`);
  return run;
}

/** A judgement finds a named run by itself, which spares opening the database twice, and refuses a doubtful one. */
export function runToJudge(args: RunFlags): Run {
  const [path, name] = [locateDatabase(args.db), runNameOf(args)];
  return name === undefined ? new Recording(path).run() : new Run({ path, name, guessed: false });
}

/** Output made from a run, after a warning about anything that its recording lacks. */
export function fromRun<Item>(run: Run, produce: (view: RunView) => Iterable<Item>): Iterable<Item> {
  return readEach(run.db, (reader) => {
    const view = RunView.open(reader, run.name);
    for (const backlog of view.backlogs) warn(`frames may be missing: ${backlog}`);
    return produce(view);
  });
}

export function* runHeading({ name, startedAt, live, connections }: RunSummary): Generator<string> {
  yield `${paint('bold', `Run ${printable(name)}`)}, started ${formatAge(startedAt, Date.now())}${live ? ', live' : ''}`;
  for (const { id, name: own, loss, exitCode, signal } of connections) {
    if (exitCode) yield paint('yellow', printable(`Connection ${id} (${own}) exited with ${exitCode}`));
    // A host ends its servers with these as a matter of course.
    if (signal && !['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGKILL'].includes(signal))
      yield paint('yellow', printable(`Connection ${id} (${own}) died of ${signal}`));
    if (loss !== null) yield paint('yellow', printable(`Connection ${id} (${own}) is incomplete: ${loss}`));
  }
}
