import { withImported } from '../formats/import/temporary.js';
import type { RunSummary } from '../protocol/frame.js';
import { Recording } from '../query/recording.js';
import { type Choice, chooseParty, type Party } from '../replay/choose.js';
import type { Reporter } from '../replay/playback.js';
import { type RecordedRun, readRun } from '../replay/recorded.js';
import { TapsError } from '../text/errors.js';
import { excerpt, formatAge, plural, printableLines } from '../text/text.js';
import { chosenRun } from './chosen-run.js';
import { nameFlag } from './command.js';
import { RUN_FLAGS, runNameOf } from './flags.js';
import { EXIT, warn } from './output.js';

export const SOURCE_FLAGS = {
  ...RUN_FLAGS,
  file: nameFlag('Read the run from this file, in any format that taps import knows, and not from the database'),
  connection: nameFlag('Only this connection, by id or name'),
};

export const AGENT_FLAG = { agent: nameFlag('The agent, if the run has several') };
export const SERVER_FLAG = { server: nameFlag('The server, by any of its names, if the run has several') };

type SourceArgs = Record<keyof typeof SOURCE_FLAGS, string | undefined>;

/** The run that the flags name, and one agent or server of it. A file is played as it is, unless `mask` is set. */
export async function recordedParty(
  args: SourceArgs,
  choice: Pick<Choice, 'protocol' | 'name'>,
  mask = false,
): Promise<{ run: RecordedRun; party: Party }> {
  const { file, connection, session } = args;
  const run = file === undefined ? fromDatabase(args) : await fromFile(file, args, mask);
  const party = chooseParty(run, { ...choice, connection, session });
  const lossy = party.connections.find(({ loss }) => loss !== null);
  for (const backlog of run.backlogs) warn(`frames may be missing: ${backlog}`);
  if (lossy) warn(`connection ${lossy.id} (${lossy.name}) is incomplete: ${lossy.loss}`);
  return { run, party };
}

function fromFile(file: string, args: SourceArgs, mask: boolean): Promise<RecordedRun> {
  if (file === '-') throw new TapsError('USAGE', '--file takes a path: a replay needs its standard input for itself.');
  return withImported({ name: file, input: file, mask }, (db) => {
    const recording = new Recording(db);
    const { name } = recording.run(args.run);
    const count = recording.runs().length;
    if (args.run === undefined && count > 1)
      warn(`${file} has ${count} runs; playing the newest, ${name}. Choose another with --run.`);
    return readRun(db, name, args.session);
  });
}

function fromDatabase(args: SourceArgs): RecordedRun {
  const chosen = chosenRun(args);
  if (runNameOf(args) !== undefined) return readRun(chosen.db, chosen.name, args.session);
  const newest = chosen.summary();
  const { name, startedAt } = isOfThisCommand(newest)
    ? (new Recording(chosen.db).runs().find((run) => !isOfThisCommand(run)) ?? newest)
    : newest;
  warn(`playing the newest run, ${excerpt(name)}, started ${formatAge(startedAt, Date.now())}`);
  return readRun(chosen.db, name, args.session);
}

/** Behind a tap, the newest run is the one that records this very replay. */
function isOfThisCommand({ connections }: RunSummary): boolean {
  const words = process.argv.slice(2);
  return connections.some(({ command }) => command?.slice(-words.length).join('\0') === words.join('\0'));
}

/** Reports on stderr. After a miss the process ends with 1, also when its client stops it with a signal. */
export function stderrReporter(): Reporter {
  let misses = 0;
  process.once('exit', () => misses > 0 && warn(`${plural(misses, 'request')} had no recorded answer.`));
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit());
  return {
    warn,
    miss(message) {
      misses++;
      process.exitCode = EXIT.fail;
      process.stderr.write(`taps: ${printableLines(message)}\n`);
    },
  };
}
