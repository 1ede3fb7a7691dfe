import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

export const ROW_HEIGHT = 26;

/** Browsers stop at 17 or 33 million pixels, and lose precision well before. */
const MAX_HEIGHT = 6_000_000;

export interface Scrolling {
  element: RefObject<HTMLDivElement | null>;
  /** Pixels from the top of the whole list, and in view. */
  offset: number;
  height: number;
  /** The height of the element that gives the scroll bar its range. */
  contentHeight: number;
  /** Scrolls as little as shows a row. One that was far off is put in the middle. */
  reveal(index: number): void;
}

/**
 * Scrolls a list of any length. The offset is kept here: a list taller than a browser allows gets a scroll bar that is to
 * scale, and the wheel still moves it pixel by pixel. While `follow` holds, a list at its end stays there as it grows.
 */
export function useScrolling(total: number, follow: boolean): Scrolling {
  const element = useRef<HTMLDivElement>(null);
  const [wanted, setWanted] = useState(0);
  const [height, setHeight] = useState(0);
  const contentHeight = Math.min(total * ROW_HEIGHT, MAX_HEIGHT);
  const end = Math.max(0, total * ROW_HEIGHT - height);
  const scale = total * ROW_HEIGHT > MAX_HEIGHT ? end / (contentHeight - height) : 1;

  const last = useRef({ offset: 0, end, scale, atEnd: follow, revealed: -1 }).current;
  const offset = follow && last.atEnd ? end : Math.min(wanted, end);
  Object.assign(last, { offset, end, scale, atEnd: total > 0 && height > 0 ? offset >= end - 2 : last.atEnd });
  const [, redraw] = useState({});
  const move = (to: number): void => {
    last.offset = Math.max(0, Math.min(to, last.end));
    last.atEnd = last.offset >= last.end - 2;
    last.revealed = -1;
    setWanted(last.offset);
    redraw({});
  };

  useLayoutEffect(() => {
    const box = element.current;
    if (offset !== wanted && total > 0) setWanted(offset);
    if (box && Math.abs(box.scrollTop - offset / scale) >= 1) box.scrollTop = offset / scale;
  }, [offset, scale]);

  useLayoutEffect(() => {
    const box = element.current as HTMLDivElement;
    const sizes = new ResizeObserver(() => setHeight(box.clientHeight));
    sizes.observe(box);
    setHeight(box.clientHeight);
    box.addEventListener('scroll', () => {
      if (Math.abs(box.scrollTop - last.offset / last.scale) >= 1) move(box.scrollTop * last.scale);
    });
    const onWheel = (event: WheelEvent): void => {
      if (last.scale === 1 || event.ctrlKey) return;
      event.preventDefault();
      move(last.offset + event.deltaY * (event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : ROW_HEIGHT));
    };
    box.addEventListener('wheel', onWheel, { passive: false });
    return () => sizes.disconnect();
  }, []);

  // The lanes or the details may take room from the list just after a row was revealed.
  useLayoutEffect(() => {
    if (last.revealed !== -1) reveal(last.revealed, 0);
  }, [height]);

  function reveal(index: number, nearRows = 3): void {
    const top = index * ROW_HEIGHT;
    const room = (element.current?.clientHeight ?? 0) - ROW_HEIGHT;
    const nearest = Math.min(top, Math.max(last.offset, top - room));
    move(Math.abs(nearest - last.offset) > nearRows * ROW_HEIGHT ? top - room / 2 : nearest);
    last.revealed = index;
  }
  return { element, offset, height, contentHeight, reveal };
}
