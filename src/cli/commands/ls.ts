import type { Connection, RunSummary } from '../../model/frame.js';
import { formatAge } from '../../model/text.js';
import { listRuns } from '../../query/run-view.js';
import { locateDatabase } from '../../store/location.js';
import { read } from '../../store/reader.js';
import { defineCommand } from '../command.js';
import { DB_FLAG, JSON_FLAG } from '../flags.js';
import { type Cell, jsonLine, table, warn, writeLines } from '../output.js';

export const command = defineCommand({
  flags: { ...DB_FLAG, ...JSON_FLAG },
  examples: ['taps ls', 'taps ls --db test.db --json'],
  async run(args) {
    const runs = read(locateDatabase(args.db), (reader) => {
      const found = listRuns(reader);
      for (const reason of new Set(reader.backlogs.map((backlog) => backlog.reason)))
        warn(`runs may be missing or out of date: ${reason}`);
      return found;
    });
    if (args.json) await writeLines(runs.map(jsonLine));
    else
      await writeLines(
        runs.length > 0 ? table(['RUN', 'STARTED', 'STATE', 'CONNECTIONS'], runs.map(cellsOf)) : ['No runs.'],
      );
  },
});

function cellsOf({ name, startedAt, live, complete, connections }: RunSummary): Cell[] {
  const state: Cell = complete
    ? { text: live ? 'live' : 'complete', style: live ? 'cyan' : 'green' }
    : { text: live ? 'live, incomplete' : 'incomplete', style: 'yellow' };
  return [{ text: name, style: 'bold' }, formatAge(startedAt, Date.now()), state, connections.map(describe).join(', ')];
}

function describe({ name, protocol, exitCode, signal }: Connection): string {
  const ending = signal ?? (exitCode ? `exit ${exitCode}` : undefined);
  return `${name} (${protocol}${ending ? `, ${ending}` : ''})`;
}
