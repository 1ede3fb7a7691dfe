import type { ComponentChildren, JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { Line } from '../../os/web/page/text.js';
import { commandLine } from '../../text/text.js';
import { type List, listsFrames, type Page, type View } from '../api.js';
import { CopyButton } from './buttons.js';
import { formatCount } from './marks.js';
import { linkTo, NO_FILTER } from './place.js';
import { DatabaseContext } from './source.js';

const NOUNS: Record<View, [noun: string, none: string]> = {
  timeline: ['event', 'No request has crossed the taps.'],
  conversation: ['entry', 'This run has no ACP session. A conversation needs an agent behind acp-tap.'],
  calls: ['call', 'No tool was called.'],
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
        {error && (
          <span class="bad">
            {' '}
            <Line text={error} />
          </span>
        )}
      </span>
      {children}
      {command && <CopyButton text={command} label="Copy as command" quiet />}
    </footer>
  );
}

/** The command that prints the same list, if there is one. */
function commandOf({ run, view, filter }: List, db: string | null): string | undefined {
  const name = listsFrames(view) ? 'frames' : view === 'calls' && !filter.grep && 'calls';
  const flags = { ...(db !== null && { db }), run, ...filter, ...(view === 'stderr' && { from: 'stderr' }) };
  const words = Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, value]);
  return name ? commandLine(['taps', name, ...words]) : undefined;
}
