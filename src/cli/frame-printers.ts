import { connectionsNamed, type DescribedFrame, type FrameFilter } from '../model/frame-filter.js';
import { type Connection, receivedBytes, rewrittenBytes, type Sender, sendersOf } from '../protocol/frame.js';
import { filterFrames } from '../query/frames.js';
import type { Run } from '../query/run.js';
import type { RunView } from '../query/run-view.js';
import { TapsError } from '../text/errors.js';
import { clockTime, excerpt, printable } from '../text/text.js';
import { fit, onTerminal, row, type Style, warn, widthOf } from './output.js';

const SENDER_STYLE: Record<Sender, Style> = { client: 'cyan', agent: 'magenta', server: 'green', stderr: 'yellow' };
const METHOD_WIDTH = 26;
const LF = Buffer.from('\n');

/** Frames are printed as they come, so the columns have set widths. */
export function framePrinter(
  run: Run,
  known: Connection[],
  around: number | undefined,
  whole: boolean,
): (frame: DescribedFrame) => string {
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
      { text: fit(frame.method ?? (frame.answers === null ? '' : `↳ ${frame.answers}`), METHOD_WIDTH), style: 'bold' },
      note + frame.line,
    ] as const;
    return `${row([...cells], widths, whole || chosen)}\n`;
  };
}

/** Prints the bytes of one connection: two would not be a stream that anyone saw. A terminal gets them escaped. */
export function rawPrinter(
  view: RunView,
  filter: FrameFilter,
  asSent: boolean,
): (frame: DescribedFrame) => string | Buffer {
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
