import type { RunSummary } from '../model/frame.js';
import { formatAge, printable } from '../model/text.js';
import { Recording } from '../query/recording.js';
import { Run } from '../query/run.js';
import { RunView } from '../query/run-view.js';
import { locateDatabase } from '../store/location.js';
import { readEach } from '../store/reader.js';
import { runNameOf } from './flags.js';
import { paint, warn } from './output.js';

export function chosenRun(args: { db: string | undefined; run: string | undefined }): Run {
  return new Recording(locateDatabase(args.db)).run(runNameOf(args));
}

/** A judgement finds a named run by itself, which spares opening the database twice. */
export function runToJudge(args: Parameters<typeof chosenRun>[0]): Run {
  const name = runNameOf(args);
  return name === undefined ? chosenRun(args) : new Run({ path: locateDatabase(args.db), name, guessed: false });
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
  for (const { id, name: own, loss } of connections) {
    if (loss !== null) yield paint('yellow', printable(`Connection ${id} (${own}) is incomplete: ${loss}`));
  }
}
