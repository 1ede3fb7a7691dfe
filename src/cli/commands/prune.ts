import prettyBytes from 'pretty-bytes';
import { locateDatabase } from '../../store/location.js';
import { pruneRuns, runsToPrune, type StoredRun } from '../../store/prune.js';
import { excerpt, formatAge, plural } from '../../text/text.js';
import { parseDuration } from '../../text/units.js';
import { defineCommand, nameFlag, parsedFlag, repeatable, sizeFlag, usageError } from '../command.js';
import { DB_FLAG, JSON_FLAG } from '../flags.js';
import { type Cell, jsonLine, numberCell, table, warn, writeLines } from '../output.js';
import { confirm } from '../user-input.js';

/** What was active more recently than this is deleted only by name, or after a yes. */
const RECENT_MS = 3_600_000;
/** The unit is required: a bare 30 that was meant as days would cost every run. */
const AGE = 'an age with its unit, such as 12h or 30d';

export const command = defineCommand({
  flags: {
    ...DB_FLAG,
    'older-than': parsedFlag('Runs that have been idle for longer than this, such as 30d', AGE, parseAge),
    'max-size': sizeFlag('The runs idle longest, until the database fits this, such as 500MB'),
    run: repeatable(nameFlag('This run; may be given again')),
    'dry-run': { type: 'boolean', describe: 'Only list what would be deleted' },
    yes: { type: 'boolean', alias: 'y', describe: 'Do not ask first, and allow what may delete everything' },
    ...JSON_FLAG,
  },
  examples: ['taps prune --older-than 30d --dry-run', 'taps prune --max-size 500MB', 'taps prune --run checkout'],
  async run(args) {
    const { run: runs, 'older-than': age, 'max-size': maxBytes } = args;
    const byLimit = age !== undefined || maxBytes !== undefined;
    if (!runs && !byLimit) throw usageError('Say what to delete: --older-than, --max-size or --run.', 'prune');
    if (runs && byLimit) throw usageError('--run cannot be combined with --older-than or --max-size.', 'prune');

    const path = locateDatabase(args.db);
    const before = age === undefined ? undefined : Date.now() - age;
    const print = (listed: StoredRun[], lines: string[]): Promise<void> =>
      writeLines(args.json ? listed.map((run) => jsonLine({ ...run, deleted: !args['dry-run'] })) : lines);
    if (args['dry-run']) {
      const chosen = runsToPrune(path, { runs, before, maxBytes });
      return print(chosen, [...runTable(chosen), `Would delete ${describe(chosen)}.`]);
    }

    const asks = process.stdin.isTTY && !args.yes;
    const isUnattended = !asks && !args.yes;
    if (isUnattended && age !== undefined && age < RECENT_MS)
      throw usageError('An age under an hour may delete every run. Give --yes to go ahead.', 'prune');
    // A script is not asked, but its --max-size is refused if it would delete every run or a recent one.
    let objection: string | undefined;
    const agreesUnasked = async (chosen: StoredRun[], leavesNone: boolean): Promise<boolean> => {
      if (isUnattended && maxBytes !== undefined) objection = objectionToSize(chosen, leavesNone, before);
      return objection === undefined;
    };
    const pruned = await pruneRuns(path, { runs, before, maxBytes }, asks ? agrees : agreesUnasked);
    const { runs: deleted, bytesBefore, bytesAfter, bytesFree } = pruned;
    const change = bytesAfter < bytesBefore ? `went from ${prettyBytes(bytesBefore)} to` : 'takes';
    const free = bytesFree > 0 ? `, of which ${prettyBytes(bytesFree)} are free for new recordings` : '';
    const summary = `Deleted ${countOf(deleted)}. The database ${change} ${prettyBytes(bytesAfter)}${free}.`;
    for (const warning of pruned.warnings) warn(warning);
    await print(deleted, [...(asks ? [] : runTable(deleted)), summary]);
    if (objection) throw usageError(`--max-size would delete ${objection}. Give --yes to go ahead.`, 'prune');
  },
});

function parseAge(text: string): number | undefined {
  const ms = parseDuration(text);
  return ms === 0 || !/[\d ]$/.test(text) ? ms : undefined;
}

function objectionToSize(
  chosen: StoredRun[],
  leavesNone: boolean,
  before = Number.NEGATIVE_INFINITY,
): string | undefined {
  const lastForSize = chosen.findLast(({ lastActiveAt }) => lastActiveAt >= before);
  if (!lastForSize) return undefined;
  if (leavesNone) return 'every run that is not in use';
  const isRecent = lastForSize.lastActiveAt > Date.now() - RECENT_MS;
  return isRecent ? `run ${excerpt(lastForSize.name)}, which was active within the last hour` : undefined;
}

function agrees(chosen: StoredRun[]): Promise<boolean> {
  process.stderr.write(`${runTable(chosen).join('\n')}\n`);
  return confirm(`Delete ${describe(chosen)}?`);
}

function runTable(runs: StoredRun[]): string[] {
  const rows = runs.map(({ name, lastActiveAt, frames, bytes }): Cell[] => [
    { text: name, style: 'bold' },
    formatAge(lastActiveAt, Date.now()),
    numberCell(frames),
    prettyBytes(bytes),
  ]);
  return runs.length > 0 ? table(['RUN', 'LAST ACTIVE', 'FRAMES', 'SIZE'], rows) : [];
}

function countOf(runs: StoredRun[]): string {
  return runs.length === 0 ? 'no run' : plural(runs.length, 'run');
}

function describe(runs: StoredRun[]): string {
  const bytes = runs.reduce((sum, run) => sum + run.bytes, 0);
  return runs.length === 0 ? countOf(runs) : `${countOf(runs)} (about ${prettyBytes(bytes)})`;
}
