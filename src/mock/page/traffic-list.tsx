import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Line, visible } from '../../os/web/page/text.js';
import { indentJson } from '../../text/indent-json.js';
import type { Row } from '../state.js';

const NEAR_END_PX = 30;
const TINTS = { waiting: 'warn', answered: 'good', error: 'bad' };

/** Follows new traffic only while it is scrolled to the end. */
export function TrafficList({ rows }: { rows: Row[] }): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [rows]);
  return (
    <section class="traffic" aria-label="Traffic">
      <div class="row heading">
        <span class="time">Time</span>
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
          <TrafficRow key={row.number} row={row} />
        ))}
        {rows.length === 0 && <p class="empty">What the client and the agent say to each other appears here.</p>}
      </div>
    </section>
  );
}

function TrafficRow({ row: { at, from, name, summary, body, answer } }: { row: Row }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary class="row">
        <span class="time muted">{new Date(at).toTimeString().slice(0, 8)}</span>
        <span class={`from sender ${from}`}>{from}</span>
        <span class="subject grow">
          {from !== 'note' && <Line as="b" class="clip" text={name} />}
          <Line class={from === 'note' ? 'clip grow warn' : 'clip grow muted'} text={summary} />
        </span>
        {answer && (
          <Line
            class={`answer clip ${TINTS[answer.status]}`}
            text={answer.status === 'waiting' ? 'waiting…' : answer.summary || '(empty)'}
          />
        )}
      </summary>
      {open && answer?.text && <pre class="text">{visible(answer.text)}</pre>}
      {open && [body, answer?.body].map((text, index) => text && <pre key={index}>{visible(indented(text))}</pre>)}
    </details>
  );
}

function indented(body: string): string {
  return /^\s*[[{]/.test(body) ? indentJson(body, Number.POSITIVE_INFINITY) : body;
}
