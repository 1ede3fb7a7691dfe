import { importRuns } from '../../formats/import.js';
import { commandLine, plural, printable } from '../../model/text.js';
import { defineCommand } from '../command.js';
import { JSON_FLAG, NEW_RUN_FLAGS, runNameOf } from '../flags.js';
import { jsonLine, paint, writeLines } from '../output.js';

export const command = defineCommand({
  flags: {
    ...NEW_RUN_FLAGS,
    mask: { type: 'boolean', default: true, describe: 'Mask credentials as the taps do; --no-mask keeps them' },
    ...JSON_FLAG,
  },
  positionals: { file: 'An interchange file, or - for standard input' },
  examples: ['taps import run.ndjson', 'taps import run.ndjson --db review.db --run bug-report'],
  async run(args) {
    const { file = '-', db, mask } = args;
    const runs = await importRuns(file === '-' ? process.stdin : file, { db, run: runNameOf(args), mask });
    await writeLines(
      runs.flatMap((run) => {
        if (args.json) return jsonLine(run);
        const counts = `${plural(run.connections, 'connection')}, ${plural(run.frames, 'frame')}`;
        return [
          `Imported run ${paint('bold', printable(run.name))}: ${counts}${run.complete ? '' : paint('yellow', ', incomplete')}`,
          // It keeps its own times, so it may not be the newest run.
          `  See it: ${commandLine(['taps', 'calls', ...(db ? ['--db', db] : []), '--run', run.name])}`,
        ];
      }),
    );
  },
});
