import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Line } from '../../os/web/page/text.js';
import { PARTS, type Row } from '../state.js';
import { RowPart } from './row-part.js';

const NEAR_END_PX = 30;
const TINTS = { waiting: 'warn', answered: 'good', error: 'bad' };

interface Props {
  target: string | undefined;
  connected: boolean;
}

/** Follows new traffic only while it is scrolled to the end. */
export function TrafficList({ rows, ...props }: Props & { rows: Row[] }): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [rows]);
  return (
    <section class="traffic" aria-label="Traffic">
      <div class="row heading">
        <span class="time">Time</span>
        <span class="session">Session</span>
        <span class="from">From</span>
        <span class="grow">Message</span>
        <span class="answer">Answer</span>
      </div>
      <div
        class="scroller"
        ref={scroller}
        onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) => {
          following.current = scrollTop + clientHeight >= scrollHeight - NEAR_END_PX;
        }}
      >
        {rows.map((row) => (
          <TrafficRow key={row.number} row={row} {...props} />
        ))}
        {rows.length === 0 && <p class="empty">What the client and the agent say to each other appears here.</p>}
      </div>
    </section>
  );
}

function TrafficRow({ row, target, connected }: Props & { row: Row }): JSX.Element {
  const { number, at, session, from, name, summary, answer, parts } = row;
  const [open, setOpen] = useState(false);
  const waiting = connected ? 'waiting…' : 'no answer';
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary class="row">
        <span class="time muted">{new Date(at).toTimeString().slice(0, 8)}</span>
        <Line class={session === target ? 'session clip' : 'session clip muted'} text={session ?? ''} />
        <span class={`from sender ${from}`}>{from}</span>
        <span class="subject grow">
          {from !== 'note' && <Line as="b" class="clip" text={name} />}
          <Line class={from === 'note' ? 'clip grow warn' : 'clip grow muted'} text={summary} />
        </span>
        {answer && (
          <Line
            class={`answer clip ${TINTS[answer.status]}`}
            text={answer.status === 'waiting' ? waiting : answer.summary || '(empty)'}
          />
        )}
      </summary>
      {open &&
        PARTS.map(
          (part) =>
            parts[part] && <RowPart key={part} row={number} part={part} excerpt={parts[part]} connected={connected} />,
        )}
    </details>
  );
}
