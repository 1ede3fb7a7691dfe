import type { JSX, RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Line } from '../../os/web/page/text.js';
import { formatAge, plural, printable } from '../../text/text.js';
import type { Overview, RunList as Runs, SessionLink } from '../api.js';
import { useKeys } from './controls.js';
import { formatCount, formatDate, Mark } from './marks.js';
import { currentPlace, linkTo, linkToRun } from './place.js';

interface Props {
  runs: Runs | undefined;
  overview: Overview | undefined;
  search: string;
  onSearch(text: string): void;
  onMore(): void;
}

/** The runs of the database, newest first, each with its latest sessions, and the open one with all. */
export function RunList({ runs, overview, search, onSearch, onMore }: Props): JSX.Element {
  const place = currentPlace();
  const { runs: shown = [], total = 0, db } = runs ?? {};
  const step = (by: number) => (): void => {
    const next = shown[shown.findIndex(({ name }) => name === place.run) + by];
    if (next) location.hash = linkToRun(next.name);
  };
  // Ages grow even while nothing is recorded.
  const [, redraw] = useState({});
  useEffect(() => void setInterval(() => redraw({}), 10_000), []);
  const list = useOpenRunInView(place.run, runs);
  useKeys({ ']': step(1), '[': step(-1) });
  return (
    <nav class="runs" aria-label="Runs">
      <h1>agent-taps</h1>
      {db !== null && (
        <input
          type="search"
          placeholder="Find a run or session"
          aria-label="Find a run or session"
          value={search}
          onInput={(event) => onSearch(event.currentTarget.value)}
        />
      )}
      <ul ref={list}>
        {shown.map(({ name, startedAt, live, complete, names, sessions, sessionCount }) => (
          <li key={name} class={name === place.run ? 'open' : undefined}>
            <a href={linkToRun(name)} aria-current={name === place.run && !place.session} title={printable(name)}>
              <Line as="b" class="clip" text={name} />
              <small title={formatDate(startedAt)}>
                {live ? <span class="live">live</span> : <span>{formatAge(startedAt, Date.now())}</span>}
                {!complete && <Mark word="incomplete" />}
                <Line class="clip" text={names.join(', ')} />
              </small>
            </a>
            {name === overview?.name && overview.read === 1 && search === '' ? (
              <Sessions run={name} sessions={overview.sessions} earlier={0} />
            ) : (
              <Sessions run={name} sessions={sessions} earlier={sessionCount - sessions.length} />
            )}
          </li>
        ))}
        {runs && total === 0 && search !== '' && (
          <li class="none">
            Nothing matches. <code>taps ls --grep</code> searches every frame.
          </li>
        )}
        {total > shown.length && (
          <li>
            <button type="button" class="quiet" onClick={onMore}>
              {formatCount(total - shown.length)} older…
            </button>
          </li>
        )}
      </ul>
      <footer class="clip" title={printable(db ?? '')}>
        <Line text={db === null ? 'An exported file' : (db?.split(/[/\\]/).at(-1) ?? '')} />
      </footer>
    </nav>
  );
}

/** The open run stays in view as sessions appear above it, until the reader scrolls the list. */
function useOpenRunInView(run: string | undefined, runs: Runs | undefined): RefObject<HTMLUListElement | null> {
  const list = useRef<HTMLUListElement>(null);
  const last = useRef<{ run: string | undefined; scrollTop: number }>(undefined);
  useLayoutEffect(() => {
    const box = list.current;
    const open = box?.querySelector('.open > a');
    if (!box || !open || (last.current?.run === run && last.current?.scrollTop !== box.scrollTop)) return;
    open.scrollIntoView({ block: 'nearest' });
    last.current = { run, scrollTop: box.scrollTop };
  }, [run, runs]);
  return list;
}

/** `earlier` is how many are left out. */
function Sessions({ run, sessions, earlier }: { run: string; sessions: SessionLink[]; earlier: number }) {
  const place = currentPlace();
  if (sessions.length === 0) return null;
  const isOpen = run === place.run;
  const linkOf = (session: string): string =>
    isOpen ? linkTo({ session, select: undefined }) : linkToRun(run, session);
  return (
    <ul class="sessions" aria-label="Sessions">
      {earlier > 0 && (
        <li>
          <a href={linkToRun(run)}>
            <small>{plural(earlier, 'earlier session')}</small>
          </a>
        </li>
      )}
      {sessions.map(({ id, title, turns, startedAt }) => (
        <li key={id}>
          <a href={linkOf(id)} aria-current={isOpen && id === place.session} title={printable(title)}>
            <Line class="clip" text={title} />
            <small title={formatDate(startedAt)}>
              <span>{plural(turns, 'turn')}</span>
              <span>{formatAge(startedAt, Date.now())}</span>
            </small>
          </a>
        </li>
      ))}
    </ul>
  );
}
