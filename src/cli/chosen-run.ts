import type { RunSummary } from '../protocol/frame.js';
import type { RunAddress } from '../query/expect/judge.js';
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

/** The named run, or else the newest. That may be an idle server's, so a warning names any other that was alive. */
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

/** Unlike `chosenRun`, it leaves finding a named run, and refusing an ambiguous one, to the assertion that reads it. */
export function runToJudge(args: RunFlags): Run {
  return new Run(addressToJudge(args));
}

export function addressToJudge(args: RunFlags): RunAddress {
  const [path, name] = [locateDatabase(args.db), runNameOf(args)];
  return { path, name: name ?? new Recording(path).run().name, guessed: name === undefined };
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
