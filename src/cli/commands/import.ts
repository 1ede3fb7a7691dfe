import { importRuns } from '../../formats/import/import.js';
import type { ImportedRun, ImportProgress } from '../../formats/import/options.js';
import { IMPORT_FORMATS } from '../../formats/import/readers/table.js';
import { excerpt, plural, printable, tapsCommand } from '../../text/text.js';
import { choiceFlag, defineCommand, nameFlag } from '../command.js';
import { JSON_FLAG, NEW_RUN_FLAGS, runNameOf } from '../flags.js';
import { jsonLine, paint, writeLines } from '../output.js';
import { progressLine } from '../progress.js';

const LOSSES_SHOWN = 3;

export const command = defineCommand({
  flags: {
    ...NEW_RUN_FLAGS,
    format: choiceFlag('The format, if the content does not show it', IMPORT_FORMATS),
    tz: nameFlag("The time zone of a log that names none, as Europe/Berlin or +02:00 (default: this machine's)"),
    mask: { type: 'boolean', default: true, describe: 'Mask credentials as the taps do; --no-mask keeps them' },
    ...JSON_FLAG,
  },
  positionals: { file: "An export, a database or another tool's log; - for standard input" },
  examples: [
    'taps import acp-transport.log --tz Europe/Berlin',
    'pbpaste | taps import - --run bug-report',
    'taps import shard-2.db --db ci.db',
  ],
  async run(args) {
    const { file = '-', db, mask, format, tz } = args;
    const line = progressLine();
    const onProgress = line && ((progress: ImportProgress) => line.show(describeProgress(progress)));
    const options = { db, run: runNameOf(args), mask, format, tz, onProgress };
    const runs = await importRuns(file === '-' ? process.stdin : file, options).finally(line?.clear);
    await writeLines(runs.flatMap((run) => (args.json ? jsonLine(run) : describe(run, db))));
  },
});

function describe(run: ImportedRun, db: string | undefined): string[] {
  const name = paint('bold', printable(run.name));
  const counts = `${plural(run.connections, 'connection')}, ${plural(run.frames, 'frame')}`;
  let outcome = `Imported run ${name}: ${counts}`;
  if (run.connections + run.frames === 0)
    outcome = `Nothing new: run ${name} has these ${plural(run.knownFrames, 'frame')}`;
  else if (run.knownFrames > 0) outcome = `Added to run ${name}: ${counts} (it had ${run.knownFrames} of the frames)`;
  const unshown = run.losses.length - LOSSES_SHOWN;
  return [
    outcome + (run.complete ? '' : paint('yellow', ', incomplete')),
    ...run.losses.slice(0, LOSSES_SHOWN).map((loss) => `  Incomplete: ${excerpt(loss)}`),
    ...(unshown > 0 ? [`  and ${plural(unshown, 'more reason')}`] : []),
    // An imported run keeps its own times, so it may not be the newest run.
    `  See it: ${tapsCommand(['calls'], { db, run: run.name })}`,
  ];
}

function describeProgress({ phase, frames, share }: ImportProgress): string {
  const percent = share === null ? '' : `${Math.floor(share * 100)}%, `;
  return `${phase === 'reading' ? 'Reading' : 'Writing'}: ${percent}${plural(frames, 'frame')}`;
}
