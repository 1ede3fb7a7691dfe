import type { RunModel } from '../../model/run.js';
import { failedAgents, failedServers } from '../../query/idle-runs.js';
import { listCalls } from '../../query/run-view.js';
import { plural } from '../../text/text.js';
import { callTable } from '../call-table.js';
import { chosenRun, fromRun, runHeading } from '../chosen-run.js';
import { defineCommand } from '../command.js';
import { ACROSS_FLAGS, CALL_FLAGS, callFilterOf, isAcross, JSON_FLAG, RUN_FLAGS } from '../flags.js';
import { jsonLine, warn, writeLines } from '../output.js';

export const command = defineCommand({
  flags: { ...RUN_FLAGS, ...ACROSS_FLAGS, ...CALL_FLAGS, ...JSON_FLAG },
  examples: ['taps calls', 'taps calls --server shipping --status error --json', 'taps calls --all --status error'],
  async run(args) {
    if (isAcross(args)) return (await import('../across/calls.js')).printCalls(args, callFilterOf(args));
    await writeLines(
      fromRun(chosenRun(args), (view) => {
        const { calls, doubtful } = listCalls(view, callFilterOf(args));
        if (doubtful > 0) warn(`${plural(doubtful, 'more call')} may match, but the recording cannot tell`);
        if (args.json) return calls.map(jsonLine);
        const tapped = view.connections.some(({ protocol }) => protocol === 'mcp');
        const none = tapped ? 'No calls.' : 'No calls: no server was tapped in this run (see acp-tap --tap-mcp).';
        return [
          ...runHeading(view.summary()),
          ...(calls.length > 0 ? callTable(calls) : [none, ...failedStarts(view.model())]),
        ];
      }),
    );
  },
});

function failedStarts(model: RunModel): string[] {
  return [...failedAgents(model), ...failedServers(model, model.servers)].map((reason) => `  - ${reason}`);
}
