import { overviewOf } from '../../query/derived/overview.js';
import { countIncompleteRuns } from '../../store/derived/queries.js';
import { plural } from '../../text/text.js';
import { usageError } from '../command.js';
import { jsonLine, warn, writeLines } from '../output.js';
import { tablesOfOverview } from '../stats-tables.js';
import { type AcrossArgs, fromRuns } from './from-runs.js';

export async function printStats(args: AcrossArgs): Promise<void> {
  if (args.session !== undefined)
    throw usageError('--session cannot be combined with --all, --since or --runs.', 'stats');
  const lines = await fromRuns(args, ({ reader, runs, selection }) => {
    const overview = overviewOf(reader.db, runs, selection.since);
    const incomplete = countIncompleteRuns(reader.db, runs);
    if (incomplete > 0) warn(`the figures may be too low, because of ${plural(incomplete, 'incomplete run')}`);
    const { days, agents, tools, total } = overview;
    return args.json ? [...days, ...agents, ...tools, total].map(jsonLine) : tablesOfOverview(overview);
  });
  await writeLines(lines);
}
