import { ChosenRuns } from '../../query/across/chosen-runs.js';
import { locateDatabase } from '../../store/location.js';
import { read, readEach } from '../../store/reader.js';
import { TapsError } from '../../text/errors.js';
import { excerpt } from '../../text/text.js';
import { parseDuration } from '../../text/units.js';
import { warn } from '../output.js';
import { withProgress } from '../progress.js';

export interface AcrossArgs extends Record<'db' | 'since' | 'runs', string | undefined> {
  run?: string | undefined;
  session?: string | undefined;
  json: boolean | undefined;
}

/** Output made from the runs that the flags choose, after a warning about anything that it may lack. */
export async function fromRuns<Item>(
  args: AcrossArgs,
  produce: (chosen: ChosenRuns) => Iterable<Item>,
  awaitsScans = false,
): Promise<Iterable<Item>> {
  const selection = await selectionOf(args);
  return readEach(locateDatabase(args.db), (reader) => {
    const chosen = withProgress((onProgress) => new ChosenRuns(reader, { ...selection, onProgress }, awaitsScans));
    for (const gap of chosen.gaps) warn(`runs may be missing or out of date: ${gap}`);
    return produce(chosen);
  });
}

/** Hands the chosen runs to a judgement, which itself says if any are missing. */
export async function judgeRuns<Result>(args: AcrossArgs, judge: (chosen: ChosenRuns) => Result): Promise<Result> {
  const selection = await selectionOf(args);
  return read(locateDatabase(args.db), (reader) =>
    withProgress((onProgress) => judge(new ChosenRuns(reader, { ...selection, onProgress }, true))),
  );
}

async function selectionOf({ run, since, runs, session }: AcrossArgs) {
  if (run !== undefined) throw new TapsError('USAGE', '--run cannot be combined with --all, --since or --runs.');
  return { runs, session, since: since === undefined ? undefined : await parseSince(since) };
}

/** A date with no offset is in local time. */
async function parseSince(text: string): Promise<number> {
  const age = /^\d{4,}$/.test(text) ? undefined : parseDuration(text);
  if (age !== undefined) return Date.now() - age;
  const time = (await import('luxon')).DateTime.fromISO(text.replace(' ', 'T')).toMillis();
  if (!Number.isNaN(time)) return time;
  throw new TapsError(
    'USAGE',
    `--since takes an age such as 30m or 2d, or a time such as 2026-12-24 or 14:30, not "${excerpt(text)}"`,
  );
}
