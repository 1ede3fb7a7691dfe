import { connectionsNamed, type DescribedFrame, type FrameFilter } from '../../model/frame-filter.js';
import {
  type Connection,
  receivedBytes,
  rewrittenBytes,
  SENDERS,
  type Sender,
  sendersOf,
} from '../../protocol/frame.js';
import { filterFrames, lackOfConnection } from '../../query/frames.js';
import type { Run } from '../../query/run.js';
import type { RunView } from '../../query/run-view.js';
import { TapsError } from '../../text/errors.js';
import { clockTime, excerpt, printable } from '../../text/text.js';
import { chosenRun, fromRun, runHeading } from '../chosen-run.js';
import { choiceFlag, defineCommand, nameFlag, textFlag, wholeNumberFlag } from '../command.js';
import { JSON_FLAG, RUN_FLAGS } from '../flags.js';
import { fit, jsonLine, onTerminal, row, type Style, warn, widthOf, write, writeAll } from '../output.js';

type Printer = (frame: DescribedFrame) => string | Buffer;

const SENDER_STYLE: Record<Sender, Style> = { client: 'cyan', agent: 'magenta', server: 'green', stderr: 'yellow' };
const METHOD_WIDTH = 26;
const LF = Buffer.from('\n');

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

    let print: Printer = (frame) => `${jsonLine(frame)}\n`;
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
    if (!args.follow) return;
    // Exiting, rather than dying of the signal, closes the database and removes any temporary copy.
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit());
    for await (const frame of run.followFrames(filter)) await write(print(frame));
  },
});

/** Frames are printed as they come, so the columns have set widths. */
function framePrinter(run: Run, known: Connection[], around: number | undefined, whole: boolean): Printer {
  const labelsOf = (connections: Connection[]): Map<string, string> =>
    new Map(connections.map(({ id, name }) => [id, `${excerpt(id, 12)} ${excerpt(name, 24)}`]));
  let labels = labelsOf(known);
  const untimed = new Set(known.filter(({ timed }) => !timed).map(({ id }) => id));
  const widths = [6, 12, Math.max(...[...labels.values()].map(widthOf)), 6, METHOD_WIDTH];

  return (frame) => {
    // A connection that began while we follow.
    if (!labels.has(frame.connection)) labels = labelsOf(run.summary().connections);
    const marks = [
      frame.masked && 'masked',
      frame.cut && 'cut',
      frame.unterminated && 'no LF',
      frame.sent !== undefined && 'rewritten',
      frame.note,
    ];
    const note = marks.some(Boolean) ? `(${marks.filter(Boolean).join(', ')}) ` : '';
    const chosen = frame.number === around;
    const cells = [
      { text: `${chosen ? '> ' : ''}${frame.number}`, style: chosen ? 'bold' : 'dim', right: true },
      { text: untimed.has(frame.connection) ? '-' : clockTime(frame.at), style: 'dim' },
      labels.get(frame.connection) ?? frame.connection,
      { text: frame.from, style: SENDER_STYLE[frame.from] },
      { text: fit(methodLabel(frame), METHOD_WIDTH), style: 'bold' },
      note + frame.line,
    ] as const;
    return `${row([...cells], widths, whole || chosen)}\n`;
  };
}

/** Prints the bytes of one connection: two would not be a stream that anyone saw. A terminal gets them escaped. */
function rawPrinter(view: RunView, filter: FrameFilter, asSent: boolean): Printer {
  const senders = sendingConnections(view, filter);
  if (senders.length > 1) {
    const choices = excerpt(senders.map(({ id, name }) => `${id} (${name})`).join(', '), 300);
    throw new TapsError('USAGE', `--raw prints one connection: add --connection with the id of one of ${choices}.`);
  }
  let connection = senders[0]?.id;
  let warned = false;
  return (frame) => {
    connection ??= frame.connection;
    if (frame.connection !== connection) return '';
    if (!warned && (frame.masked || frame.cut))
      warn(`frame ${frame.number} is ${frame.cut ? 'cut' : 'masked'}, so the output is not exact`);
    warned ||= frame.masked || frame.cut;
    const bytes = (asSent && rewrittenBytes(frame)) || receivedBytes(frame);
    if (onTerminal) return `${printable(bytes.toString())}\n`;
    return frame.unterminated ? bytes : Buffer.concat([bytes, LF]);
  };
}

function sendingConnections(view: RunView, filter: FrameFilter): Connection[] {
  const named = filter.connection === undefined ? undefined : connectionsNamed(view, filter.connection);
  const possible = view.connections.filter(
    ({ id, protocol }) => (named?.includes(id) ?? true) && sendersOf(protocol).some((from) => from === filter.from),
  );
  if (possible.length < 2) return possible;
  const seen = new Set<string>();
  for (const frame of filterFrames(view, filter)) seen.add(frame.connection);
  return possible.filter(({ id }) => seen.has(id));
}

function methodLabel({ method, answers, innerMethod }: DescribedFrame): string {
  const name = innerMethod === undefined ? (method ?? answers ?? '') : `proxy: ${innerMethod}`;
  return answers === null ? name : `↳ ${name}`;
}
