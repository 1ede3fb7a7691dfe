import { diffRuns, diffSideOf } from '../../query/diff/diff.js';
import { Recording } from '../../query/recording.js';
import { locateDatabase } from '../../store/location.js';
import { defineCommand } from '../command.js';
import { IGNORE_FLAG, printDiff } from '../diff-printer.js';
import { JSON_FLAG, READ_FLAGS } from '../flags.js';
import { EXIT } from '../output.js';

export const command = defineCommand({
  flags: { ...READ_FLAGS, ...IGNORE_FLAG, ...JSON_FLAG },
  positionals: { first: 'The name of the run to compare with', second: 'The name of the run to compare' },
  examples: ['taps diff good bad', 'taps diff monday tuesday --ignore result --ignore arguments.requestId'],
  async run({ db, first = '', second = '', ignore, json }) {
    const recording = new Recording(locateDatabase(db));
    const [one, other] = [recording.run(first), recording.run(second)];
    const diff = diffRuns(diffSideOf(one), diffSideOf(other), { ignore });
    process.exitCode = EXIT[diff.outcome];
    await printDiff(diff, json);
  },
});
