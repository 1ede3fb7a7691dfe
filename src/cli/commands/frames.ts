import type { DescribedFrame, FrameFilter } from '../../model/frame-filter.js';
import { SENDERS } from '../../protocol/frame.js';
import { filterFrames, lackOfConnection } from '../../query/frames.js';
import type { Run } from '../../query/run.js';
import type { RunView } from '../../query/run-view.js';
import { TapsError } from '../../text/errors.js';
import { chosenRun, fromRun, runHeading } from '../chosen-run.js';
import { choiceFlag, defineCommand, nameFlag, textFlag, wholeNumberFlag } from '../command.js';
import { JSON_FLAG, RUN_FLAGS } from '../flags.js';
import { framePrinter, rawPrinter } from '../frame-printers.js';
import { jsonLine, warn, write, writeAll } from '../output.js';

export const command = defineCommand({
  flags: {
    ...RUN_FLAGS,
    from: choiceFlag('Who sent it', SENDERS),
    connection: nameFlag('A connection, by id or name'),
    method: nameFlag('Messages of this method, and the responses to them'),
    grep: textFlag('Lines with this text, whatever its case'),
    around: wholeNumberFlag('The frame of this number, and those near it', 1),
    context: { ...wholeNumberFlag('How many on each side (default: 5)', 0), implies: 'around' },
    follow: {
      type: 'boolean',
      alias: 'f',
      describe: 'Go on printing new frames until interrupted',
      conflicts: 'around',
    },
    full: { type: 'boolean', describe: 'Do not cut lines to the width of the terminal' },
    raw: { type: 'boolean', describe: 'The exact bytes of one direction; needs --from', conflicts: 'json' },
    sent: { type: 'boolean', describe: 'With --raw: as forwarded by --tap-mcp, not as received', implies: 'raw' },
    ...JSON_FLAG,
  },
  examples: [
    'taps frames --method tools/call',
    'taps frames --grep timeout --follow',
    'taps frames --raw --from server > stdout.bin',
  ],
  async run(args) {
    const { from, connection, method, grep, session, around, context } = args;
    const filter: FrameFilter = { from, connection, method, grep, session, around, context };
    if (args.raw && !from)
      throw new TapsError('USAGE', `--raw prints one direction: add --from with one of ${SENDERS.join(', ')}.`);
    const run = chosenRun(args);

    let print = (frame: DescribedFrame): string | Buffer => `${jsonLine(frame)}\n`;
    await writeAll(
      fromRun(run, function* (view: RunView) {
        if (args.raw) print = rawPrinter(view, filter, args.sent === true);
        else if (!args.json) {
          print = framePrinter(run, view.connections, around, args.full === true);
          for (const line of runHeading(view.summary())) yield `${line}\n`;
        }
        const lack = args.follow && lackOfConnection(view, connection);
        if (lack) warn(`${lack} Waiting for it.`);
        if (!args.follow) for (const frame of filterFrames(view, filter)) yield print(frame);
      }),
    );
    if (args.follow) await follow(run, filter, print);
  },
});

async function follow(run: Run, filter: FrameFilter, print: (frame: DescribedFrame) => string | Buffer): Promise<void> {
  // Exiting, rather than dying of the signal, closes the database and removes any temporary copy.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit());
  for await (const frame of run.followFrames(filter)) await write(print(frame));
}
