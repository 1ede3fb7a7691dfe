import { runStats } from '../../query/stats/stats.js';
import { chosenRun, fromRun, runHeading } from '../chosen-run.js';
import { defineCommand } from '../command.js';
import { ACROSS_FLAGS, isAcross, JSON_FLAG, RUN_FLAGS } from '../flags.js';
import { jsonLine, warn, writeLines } from '../output.js';
import { tablesOfRun } from '../stats-tables.js';

export const command = defineCommand({
  flags: { ...RUN_FLAGS, ...ACROSS_FLAGS, ...JSON_FLAG },
  examples: ['taps stats', 'taps stats --run checkout --json', 'taps stats --since 7d'],
  async run(args) {
    if (isAcross(args)) return (await import('../across/stats.js')).printStats(args);
    await writeLines(
      fromRun(chosenRun(args), (view) => {
        const stats = runStats(view, args.session);
        if (!args.json) return [...runHeading(view.summary()), ...tablesOfRun(stats)];
        if (!view.summary().complete) warn('the run is incomplete, so the figures may be too low');
        return [...stats.tools, ...stats.methods, ...stats.turns, ...stats.sessions, stats.total].map(jsonLine);
      }),
    );
  },
});
