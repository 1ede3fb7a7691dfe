import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { List, Row } from '../api.js';
import { Blocks } from './blocks.js';
import { Subject } from './columns.js';
import { Empty, ListStatus, useCursor } from './list.js';
import { durationOf, Findings, formatCount, Mark, timeOf } from './marks.js';
import { currentPlace, FIRST_PROBLEM, go, linkTo } from './place.js';
import { useAnswer } from './source.js';

/** Entries differ in height, so they come in pages and not as a virtual list. */
const PAGE = 150;

export function Conversation({ list, live }: { list: List; live: boolean }): JSX.Element {
  const { select } = currentPlace();
  const [start, setStart] = useState(0);
  const [target, setTarget] = useState<{ index: number }>();
  const { answer: page, query, error } = useAnswer('rows', { ...list, start, count: PAGE });
  const scroller = useRef<HTMLDivElement>(null);
  const atEnd = useRef(live && (!select || select === FIRST_PROBLEM));
  const total = page?.total ?? 0;
  const filter = JSON.stringify(list.filter);

  const reveal = (index: number): void => {
    atEnd.current = index === total - 1;
    setStart(index - (index % PAGE));
    setTarget({ index });
  };
  useLayoutEffect(() => setStart(0), [filter]);
  const isCurrent = JSON.stringify(query?.filter) === filter;
  useCursor({ list, page: isCurrent ? page : undefined, first: start, stride: 10, reveal });

  const noteEnd = (): void => {
    const { scrollTop, clientHeight, scrollHeight } = scroller.current as HTMLDivElement;
    atEnd.current = start + PAGE >= total && scrollTop + clientHeight >= scrollHeight - 4;
  };
  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box || page?.start !== start) return;
    if (target) {
      box.children[target.index - start]?.scrollIntoView({ block: 'nearest' });
      setTarget(undefined);
    } else if (live && atEnd.current) {
      if (total > start + PAGE) return reveal(total - 1);
      box.scrollTop = box.scrollHeight;
    }
    noteEnd();
  }, [page, target]);

  return (
    <section class="list conversation">
      <div ref={scroller} id="rows" class="scroller" tabIndex={-1} onScroll={noteEnd}>
        {page?.rows.map((row) => (
          <Card key={row.id} row={row} selected={row.id === select} />
        ))}
        <Empty list={list} page={page} />
      </div>
      <ListStatus list={list} page={page} error={error}>
        {total > PAGE && (
          <span>
            <button type="button" class="quiet" disabled={start === 0} onClick={() => reveal(start - 1)}>
              ‹ Earlier
            </button>
            {formatCount(start + 1)}–{formatCount(Math.min(total, start + PAGE))}
            <button type="button" class="quiet" disabled={start + PAGE >= total} onClick={() => reveal(start + PAGE)}>
              Later ›
            </button>
          </span>
        )}
      </ListStatus>
    </section>
  );
}

function Card({ row, selected }: { row: Row; selected: boolean }): JSX.Element {
  const { blocks = [], findings } = row;
  return (
    <article class={`card is-${row.kind} by-${row.from}${row.depth > 1 ? ' nested' : ''}`} aria-current={selected}>
      <a href={linkTo({ select: row.id })}>
        <span class="subject">
          <Subject row={{ ...row, findings: [] }} />
        </span>
        <Mark word={row.status} />
        <span class="muted">{row.kind === 'message' ? timeOf(row) : durationOf(row)}</span>
      </a>
      <Findings findings={findings} />
      <Blocks blocks={blocks} onMore={() => go({ select: row.id })} />
    </article>
  );
}
