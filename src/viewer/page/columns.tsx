import type { ComponentChildren, JSX } from 'preact';
import { Line } from '../../os/web/page/text.js';
import { printable } from '../../text/text.js';
import type { Row, View } from '../api.js';
import { durationOf, formatCount, Mark, timeOf } from './marks.js';
import { currentPlace } from './place.js';

/** `name` is the class that hides a column where there is no room. With no width, it takes the room that is left. */
export type Column = [name: string, heading: string, cell: (row: Row) => ComponentChildren, width?: string];

/** The cells of a row, or with none the headings. */
export function Cells({ columns, row }: { columns: Column[]; row?: Row }): JSX.Element[] {
  return columns.map(([name, heading, cell, width]) => (
    <span key={heading} class={`cell ${name}`} style={{ '--width': width }}>
      {row ? cell(row) : heading}
    </span>
  ));
}

export function Subject({ row }: { row: Row }): JSX.Element {
  const findingByRule = new Map(row.findings.map((finding) => [finding.rule, finding]));
  return (
    <>
      {row.label && (
        <b class="clip">
          <Found text={row.label} />
        </b>
      )}
      {[...findingByRule.values()].map(({ rule, level, message }) => (
        <span key={rule} class="flag" title={printable(message)}>
          <Mark word={level} text={rule} badge />
        </span>
      ))}
      {row.remarks?.map((remark) => (
        <span key={remark} class="remark" title={printable(remark)}>
          <Mark word={remark} badge />
        </span>
      ))}
      <span class={`summary clip ${row.kind === 'facts' ? 'message' : row.kind}`}>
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

const sender = (row: Row, text: string): JSX.Element => <Line class={`sender ${row.from}`} text={text} />;

const FRAME_WIDTH = 'max(5.5ch, var(--digits) * 1ch)';
const frame: Column = ['number', 'Frame', (row) => row.frame && formatCount(row.frame), FRAME_WIDTH];
const time: Column = ['time', 'Time', timeOf, '11ch'];
const duration: Column = ['duration', 'Took', durationOf, '7ch'];
const lane: Column = ['lane', 'Lane', (row) => sender(row, row.lane), '13ch'];
const from: Column = ['from', 'From', (row) => sender(row, row.from), '8ch'];
const connection: Column = ['name', 'Connection', (row) => <Line text={row.lane} />, '13ch'];
const status = (heading: string): Column => ['status', heading, (row) => <Mark word={row.status} />, '11.5ch'];
const subject = (heading: string): Column => ['subject', heading, (row) => <Subject row={row} />];

/** The columns for the frames of what is selected. */
export const OWN_FRAME_COLUMNS = [frame, time, from];

export const COLUMNS: Record<Exclude<View, 'conversation'>, Column[]> = {
  timeline: [time, lane, subject('Event'), status('Status'), duration],
  calls: [
    ['index', '#', (row) => row.call?.number, 'max(2ch, var(--call-digits) * 1ch)'],
    time,
    ['turn-number', 'Turn', (row) => row.call?.turn, '4.5ch'],
    ['name', 'Server', (row) => <Line text={row.call?.server ?? ''} />, '13ch'],
    subject('Tool'),
    status('Status'),
    ['verdict', 'Verdict', (row) => <Mark word={row.call?.verdict} />, '12ch'],
    duration,
  ],
  changes: [
    ['kind', 'Change', (row) => row.change?.kind, '10ch'],
    subject('File or command'),
    ['verdict', 'Verdict', (row) => <Mark word={row.status} />, '14ch'],
    ['index', 'Call', (row) => row.change?.calls.join(', '), '6ch'],
  ],
  findings: [status('Level'), frame, subject('Finding')],
  frames: [frame, time, connection, from, subject('Message')],
  stderr: [frame, time, connection, subject('Line')],
};
