import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { List, Page } from '../api.js';
import { useKeys } from './keys.js';
import { go } from './place.js';
import { useAnswer } from './source.js';

interface Options {
  list: List;
  select: string | undefined;
  page: Page | undefined;
  /** The first row in view, and how many a page key moves by. */
  first: number;
  stride: number;
  /** Brings a row into view, and so gets it loaded. */
  reveal(index: number): void;
}

/** Keeps a list and the selection together: keys move the selection, and a selection made elsewhere moves the list. */
export function useCursor({ list, select, page, first, stride, reveal }: Options): void {
  const total = page?.total ?? 0;
  const [target, setTarget] = useState<number>();
  const loaded = page?.rows.findIndex(({ id }) => id === select) ?? -1;
  const wish = JSON.stringify([list, select]);
  const revealed = useRef<string>(undefined);
  const located = useAnswer('locate', select && loaded === -1 ? { ...list, select } : undefined);
  const isCurrent = located.query && JSON.stringify(located.query) === JSON.stringify({ ...list, select });
  const index = page && loaded !== -1 ? page.start + loaded : isCurrent ? (located.answer ?? undefined) : undefined;

  useLayoutEffect(() => {
    if (index === undefined || index >= total || revealed.current === wish) return;
    revealed.current = wish;
    reveal(index);
  }, [index, wish, total]);

  const reached = page && target !== undefined ? page.rows[target - page.start] : undefined;
  useLayoutEffect(() => {
    if (!reached) return;
    go({ select: reached.id }, 'replace');
    setTarget(undefined);
  }, [reached]);

  const moveTo = (wanted: number): void => {
    if (total === 0) return;
    const next = Math.max(0, Math.min(wanted, total - 1));
    // Enter would otherwise follow the link that was clicked last.
    document.getElementById('rows')?.focus({ preventScroll: true });
    setTarget(next);
    reveal(next);
  };
  const by = (step: number) => (): void => {
    const from = target ?? index;
    moveTo(from === undefined ? first : from + step);
  };
  useKeys({
    j: by(1),
    k: by(-1),
    ArrowDown: by(1),
    ArrowUp: by(-1),
    PageDown: by(stride),
    PageUp: by(-stride),
    Home: () => moveTo(0),
    End: () => moveTo(total - 1),
  });
}
