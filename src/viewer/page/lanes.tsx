import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Line } from '../../os/web/page/text.js';
import { formatDuration, printable } from '../../text/text.js';
import type { List, Row, Span } from '../api.js';
import { type Box, laneHeight, layOut, MIN_WIDTH, TRACK_HEIGHT } from './lane-layout.js';
import { durationOf, toneOf } from './marks.js';
import { currentPlace, linkTo } from './place.js';
import { useAnswer } from './source.js';
import { axisOf, ticksOf } from './time-axis.js';

const TICK_GAP = 80;
const MIN_LABEL_WIDTH = 34;

/** The selected turn over time, or else the rows near `first`, the first in view. The list has the same for the keyboard. */
export function Lanes({ list, first }: { list: List; first: number }): JSX.Element {
  const { select } = currentPlace();
  const near = first - (first % 40);
  const { answer = { caption: '', lanes: [], spans: [] } } = useAnswer('lanes', { ...list, select, near });
  const plot = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(1000);
  useLayoutEffect(() => {
    const sizes = new ResizeObserver(() => setWidth(plot.current?.clientWidth || 1000));
    sizes.observe(plot.current as HTMLDivElement);
    return () => sizes.disconnect();
  }, []);

  const { caption, lanes, spans } = answer;
  const turns = spans.filter(({ lane }) => lane === null);
  const axis = axisOf(spans);
  const boxes = layOut(answer, axis, width);
  const boxOf = new Map([...boxes].map(([span, box]) => [span.row.id, box]));
  // An outline reaches from a reported call down to the call on the wire that it caused.
  const causes = [...boxes].flatMap(([{ cause = '' }, effect]) => {
    const { left = 0, width: wide, top = 0 } = boxOf.get(cause) ?? {};
    return wide ? { left, top, width: wide, height: effect.top + effect.height + 2 - top } : [];
  });
  const ticks = spans.every(({ row }) => row.at !== null) ? ticksOf(axis, (TICK_GAP / width) * 100) : [];
  const linkOf = (row: Row) => ({
    href: linkTo({ select: row.id }),
    title: printable([row.label, row.status, durationOf(row), row.summary].filter(Boolean).join(' · ')),
    tabIndex: -1,
    'aria-current': row.id === select,
  });
  const widthOf = ({ start, end }: Span): number => ((axis.percentOf(end) - axis.percentOf(start)) * width) / 100;
  const across = ({ start, end }: Span) => ({
    left: `${axis.percentOf(start)}%`,
    right: `${100 - axis.percentOf(end)}%`,
  });

  return (
    <figure class="lanes" aria-label="Lanes">
      <div class="lane-names">
        <figcaption class="clip">{caption}</figcaption>
        {lanes.map((lane, index) => (
          <div key={index} style={pixels({ height: laneHeight(lane) })}>
            <Line class={`sender clip ${lane.from}`} title={printable(lane.name)} text={lane.name} />
          </div>
        ))}
      </div>
      <div ref={plot} class="plot">
        {ticks.map(({ at, ms }) => (
          <span key={ms} class="tick" style={{ left: `${at}%` }}>
            {tickLabel(ms)}
          </span>
        ))}
        {turns.map((span) => (
          <a key={span.row.id} class="band" style={across(span)} {...linkOf(span.row)}>
            {widthOf(span) < 50 ? span.row.label.replace('Turn ', '') : span.row.label}
          </a>
        ))}
        {axis.breaks.map(({ at, ms }) => (
          <span key={at} class="break" style={{ left: `${at}%` }} title={`${formatDuration(ms)} left out`} />
        ))}
        <div class="tracks">
          {lanes.map((lane, index) => (
            <div key={index} style={pixels({ height: laneHeight(lane) })} />
          ))}
          {causes.map((outline, index) => (
            <span key={index} class="cause" style={pixels(outline)} />
          ))}
          {[...boxes].map(([{ row }, box]) => (
            <a key={row.id} {...linkOf(row)} {...barOf(row, box)} />
          ))}
        </div>
      </div>
    </figure>
  );
}

function barOf(row: Row, { room, ...box }: Box) {
  const isInstant = box.width <= MIN_WIDTH;
  const isFaulty = [row.status, ...row.findings.map(({ level }) => level)].some((word) => toneOf(word) === 'bad');
  const maxWidth = (isInstant ? room - 4 : box.width) - 8;
  return {
    class: `bar ${row.from}${isInstant ? ' instant' : ''}${isFaulty ? ' faulty' : ''}`,
    style: pixels(box),
    children: maxWidth >= MIN_LABEL_WIDTH && box.height > TRACK_HEIGHT - 4 && (
      <span class="clip" style={pixels({ maxWidth })}>
        <Line text={`${isFaulty ? '✕ ' : ''}${row.label}`} />
      </span>
    ),
  };
}

function pixels(sizes: Record<string, number>): Record<string, string> {
  return Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, `${size}px`]));
}

/** `formatDuration` would round neighbouring ticks to one label. */
function tickLabel(ms: number): string {
  return ms < 1000 ? `${Number(ms.toFixed(3))} ms` : `${Number((ms / 1000).toFixed(3)).toLocaleString('en-US')} s`;
}
