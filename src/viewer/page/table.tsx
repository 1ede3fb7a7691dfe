import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import type { List } from '../api.js';
import { Cells, type Column } from './columns.js';
import { Empty, ListStatus, useCursor } from './list.js';
import { capitalised } from './marks.js';
import { currentPlace, go } from './place.js';
import { ROW_HEIGHT, useScrolling } from './scrolling.js';
import { useAnswer } from './source.js';

/** Rows are asked for in steps of this many, with one step to spare on each side. */
const STEP = 60;

interface Props {
  list: List;
  columns: Column[];
  live: boolean;
  onScroll(first: number): void;
}

/** A list of any length, of which only the rows in view exist. */
export function Table({ list, columns, live, onScroll }: Props): JSX.Element {
  const { select } = currentPlace();
  const [total, setTotal] = useState(0);
  const { element, offset, height, contentHeight, reveal } = useScrolling(total, live && !list.filter.grep);
  const first = Math.floor(offset / ROW_HEIGHT);
  const inView = Math.ceil(height / ROW_HEIGHT) + 1;
  const start = Math.max(0, Math.floor(first / STEP) - 1) * STEP;
  const asked = useAnswer('rows', { ...list, start, count: inView + 3 * STEP }, (page) => page.searched < 1);
  const page = asked.answer;
  if (page && page.total !== total) setTotal(page.total);
  const isCurrent = JSON.stringify(asked.query?.filter) === JSON.stringify(list.filter) && page?.total === total;

  const filter = JSON.stringify(list.filter);
  useLayoutEffect(() => {
    if (total > 0) reveal(0);
  }, [filter]);
  useCursor({ list, page: isCurrent ? page : undefined, first, stride: Math.max(1, inView - 2), reveal });
  useEffect(() => onScroll(first), [first]);

  const indexes = Array.from({ length: Math.max(0, Math.min(inView, total - first)) }, (_, index) => first + index);
  return (
    <section class={`list ${list.view}`}>
      {page?.caveat && <p class="caveat warn">{capitalised(page.caveat)}.</p>}
      <div class="row heading" aria-hidden="true">
        <Cells columns={columns} />
      </div>
      <div
        ref={element}
        id="rows"
        class="scroller"
        role="listbox"
        tabIndex={0}
        aria-label={list.view}
        aria-activedescendant={select}
      >
        <div style={{ height: `${contentHeight}px` }}>
          <div class="window" style={{ height: `${Math.min(height, contentHeight)}px` }}>
            {indexes.map((index) => {
              const row = page?.rows[index - page.start];
              const style = { top: `${index * ROW_HEIGHT - offset}px`, '--depth': row?.depth };
              if (!row) return <div key={index} class="row loading" style={style} />;
              return (
                // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list has the focus and the keys
                <div
                  key={index}
                  id={row.id}
                  class={`row is-${row.kind}`}
                  style={style}
                  role="option"
                  aria-selected={row.id === select}
                  aria-posinset={index + 1}
                  aria-setsize={total}
                  onClick={() => go({ select: row.id })}
                >
                  <Cells columns={columns} row={row} />
                </div>
              );
            })}
          </div>
        </div>
        <Empty list={list} page={page} />
      </div>
      <ListStatus list={list} page={page} error={asked.error} />
    </section>
  );
}
