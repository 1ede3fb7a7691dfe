import type { ComponentChildren, JSX } from 'preact';
import { useContext, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Line } from '../../os/web/page/text.js';
import { tapsCommand } from '../../text/text.js';
import { type List, listsFrames, type Page, type View } from '../api.js';
import { CopyButton, useKeys } from './controls.js';
import { formatCount } from './marks.js';
import { currentPlace, go, linkTo, NO_FILTER } from './place.js';
import { DatabaseContext, useAnswer } from './source.js';

const NOUNS: Record<View, [noun: string, none: string]> = {
  timeline: ['event', 'No request has crossed the taps.'],
  conversation: ['entry', 'This run has no ACP session. A conversation needs an agent behind acp-tap.'],
  calls: ['call', 'No tool was called.'],
  changes: ['row', 'No turn changed a file or ran a command, as far as the taps saw.'],
  findings: ['finding', 'The checks found nothing.'],
  frames: ['frame', 'Nothing has crossed the taps.'],
  stderr: ['line', 'Nothing was written to stderr.'],
};

interface Props {
  list: List;
  page: Page | undefined;
}

export function Empty({ list, page }: Props): JSX.Element | null {
  if (!page || page.total > 0 || page.searched < 1) return null;
  if (Object.keys(list.filter).length === 0) return <p class="empty">{NOUNS[list.view][1]}</p>;
  return (
    <p class="empty">
      Nothing matches. <a href={linkTo(NO_FILTER)}>Clear the filters</a>
    </p>
  );
}

export function ListStatus(props: Props & { error: string | undefined; children?: ComponentChildren }): JSX.Element {
  const { list, page, error, children } = props;
  const [noun] = NOUNS[list.view];
  const command = commandOf(list, useContext(DatabaseContext));
  return (
    <footer>
      <span class="clip" role="status">
        {page && `${formatCount(page.total)} ${page.total === 1 ? noun : `${noun.replace(/y$/, 'ie')}s`}`}
        {page && page.searched < 1 && `, ${Math.floor(page.searched * 100)}% searched`}
        {error && <Line class="bad" text={` ${error}`} />}
      </span>
      {children}
      {command && <CopyButton text={command} label="Copy as command" quiet />}
    </footer>
  );
}

/** The command that prints the same list, if there is one. */
function commandOf({ run, view, filter }: List, db: string | null): string | undefined {
  const name = listsFrames(view) ? 'frames' : ['calls', 'changes'].includes(view) && !filter.grep && view;
  // No flag selects the stderr of a session.
  if (!name || (view === 'stderr' && filter.session)) return undefined;
  return tapsCommand([name], { db, run, ...filter, ...(view === 'stderr' && { from: 'stderr' }) });
}

interface CursorOptions {
  list: List;
  page: Page | undefined;
  /** The first row in view, and how many a page key moves by. */
  first: number;
  stride: number;
  /** Brings a row into view, and so gets it loaded. */
  reveal(index: number): void;
}

/** Keeps a list and the selection together: keys move the selection, and a selection made elsewhere moves the list. */
export function useCursor({ list, page, first, stride, reveal }: CursorOptions): void {
  const { select } = currentPlace();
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
