import type { ComponentChildren, JSX } from 'preact';
import { Line } from '../../os/web/page/text.js';
import { printable } from '../../text/text.js';
import type { Row, View } from '../api.js';
import { durationOf, Flags, formatCount, Mark, timeOf } from './marks.js';
import { currentPlace } from './place.js';

/** `name` is the class that gives a column its width, and hides it where there is no room. */
export type Column = [name: string, heading: string, cell: (row: Row) => ComponentChildren];

export function Subject({ row }: { row: Row }): JSX.Element {
  return (
    <>
      {row.label && (
        <b class="clip">
          <Found text={row.label} />
        </b>
      )}
      <Flags row={row} />
      <span class={`summary clip ${row.kind}`}>
        <Found text={row.summary} />
      </span>
    </>
  );
}

/** A line, with the first place marked where it has what is searched for. */
function Found({ text }: { text: string }): JSX.Element {
  const grep = currentPlace().grep?.toLowerCase();
  const start = grep ? text.toLowerCase().indexOf(grep) : -1;
  if (!grep || start === -1) return <Line text={text} />;
  const end = start + grep.length;
  return (
    <bdi dir="ltr">
      {printable(text.slice(0, start))}
      <mark>{printable(text.slice(start, end))}</mark>
      {printable(text.slice(end))}
    </bdi>
  );
}

export function Lane({ row, text = row.lane }: { row: Row; text?: string }): JSX.Element {
  return <Line class={`sender ${row.from}`} text={text} />;
}

const frame: Column = ['number', 'Frame', (row) => row.frame !== null && formatCount(row.frame)];
const time: Column = ['time', 'Time', timeOf];
const duration: Column = ['duration', 'Took', durationOf];
const status: Column = ['status', 'Status', (row) => <Mark word={row.status} />];
const connection: Column = ['name', 'Connection', (row) => <Line text={row.lane} />];
const subject = (heading: string): Column => ['subject', heading, (row) => <Subject row={row} />];

export const COLUMNS: Record<Exclude<View, 'conversation'>, Column[]> = {
  timeline: [time, ['lane', 'Lane', (row) => <Lane row={row} />], subject('Event'), status, duration],
  calls: [
    ['index', '#', (row) => row.call?.number],
    time,
    ['turn-number', 'Turn', (row) => row.call?.turn],
    ['name', 'Server', (row) => <Line text={row.call?.server ?? ''} />],
    subject('Tool'),
    status,
    ['verdict', 'Verdict', (row) => <Mark word={row.call?.verdict} />],
    duration,
  ],
  findings: [['status', 'Level', (row) => <Mark word={row.status} />], frame, subject('Finding')],
  frames: [frame, time, connection, ['from', 'From', (row) => <Lane row={row} text={row.from} />], subject('Message')],
  stderr: [frame, time, connection, subject('Line')],
};
