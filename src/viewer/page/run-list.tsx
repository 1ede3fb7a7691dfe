import type { JSX, RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Line } from '../../os/web/page/text.js';
import { formatAge, plural, printable } from '../../text/text.js';
import type { Overview } from '../api.js';
import type { ListedRun, RunList as Runs, SessionLink } from '../database-api.js';
import { useKeys } from './controls.js';
import { formatCount, formatDate, Mark } from './marks.js';
import { currentPlace, FIRST_PROBLEM, go, linkTo, linkToRun, runsFilterOf } from './place.js';
import { RunFilters } from './run-filters.js';
import { step } from './source.js';

interface Props {
  runs: Runs | undefined;
  overview: Overview | undefined;
  onMore(): void;
}

/** The runs of the database, newest first, each with its latest sessions, and the open one with all. */
export function RunList({ runs, overview, onMore }: Props): JSX.Element {
  const place = currentPlace();
  const { runs: shown = [], total = 0, idle = 0, unread = 0, db } = runs ?? {};
  const isOpen = (name: string): boolean => name === place.run && !place.page;
  // Ages grow even while nothing is recorded.
  const [, redraw] = useState({});
  useEffect(() => void setInterval(() => redraw({}), 10_000), []);
  const list = useOpenRunInView(place.run, runs);
  const showOverview = db === null ? undefined : () => go({ page: place.page ? undefined : 'overview' });
  useKeys({ ']': () => stepToRun(1), '[': () => stepToRun(-1), o: showOverview });
  return (
    <nav class="runs" aria-label="Runs">
      <header>
        <h1>agent-taps</h1>
        {db !== null && (
          <a
            class="end"
            href={linkTo({ page: 'overview' })}
            aria-current={!!place.page}
            title="Overview of all runs (o)"
          >
            Overview
          </a>
        )}
      </header>
      {db !== null && <RunFilters />}
      <ul ref={list}>
        {shown.map(({ name, startedAt, live, complete, names, sessions, sessionCount, marks }) => (
          <li key={name} class={name === place.run ? 'open' : undefined}>
            <a
              href={linkToRun(name)}
              aria-current={(isOpen(name) && !place.session) || name === place.compare}
              title={printable(name)}
            >
              <Line as="b" class="clip" text={name} />
              <small title={formatDate(startedAt)}>
                {live ? <span class="live">live</span> : <span>{formatAge(startedAt, Date.now())}</span>}
                {!complete && <Mark word="incomplete" />}
                <Line class="clip" text={names.join(', ')} />
              </small>
              <Marks marks={(name === overview?.name && marksOf(overview)) || marks} />
            </a>
            {place.run !== undefined && name !== place.run && !place.page && (
              <a
                class="compare"
                href={linkTo({ compare: name })}
                title="Compare with the open run"
                aria-label="Compare"
              >
                ⇄
              </a>
            )}
            {name === overview?.name && overview.read === 1 && !place.find ? (
              <Sessions run={name} sessions={overview.sessions} earlier={0} />
            ) : (
              <Sessions run={name} sessions={sessions} earlier={sessionCount - sessions.length} />
            )}
          </li>
        ))}
        {unread > 0 && <li class="none">Reading {plural(unread, 'more run')}…</li>}
        {runs?.newest && total + idle + unread === 0 && (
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
        {(idle > 0 || place.idle) && (
          <li>
            <button type="button" class="quiet" onClick={() => go({ idle: place.idle ? undefined : 'shown' })}>
              {place.idle ? 'Hide idle servers' : `${plural(idle, 'idle server')}…`}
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

/** The filters stay, save for the session, which another run does not have. */
function stepToRun(by: 1 | -1): void {
  const queryOf = () => ({ filter: runsFilterOf(currentPlace()), run: currentPlace().run, by });
  step('neighbour', queryOf, (run) => {
    if (run !== null) go({ run, page: undefined, session: undefined, select: FIRST_PROBLEM });
  });
}

function marksOf({ check, counts: { failedCalls } }: Overview): ListedRun['marks'] {
  return check && { ...check, failedCalls, cannotTell: check.outcome === 'cannot-tell' };
}

function Marks({ marks }: Pick<ListedRun, 'marks'>): JSX.Element | null {
  if (!marks) return null;
  const { errors, warnings, failedCalls, cannotTell } = marks;
  return (
    <small class="marks">
      {errors > 0 && <Mark word="error" text={plural(errors, 'error')} />}
      {failedCalls > 0 && <Mark word="error" text={plural(failedCalls, 'failed call')} />}
      {warnings > 0 && <Mark word="warning" text={plural(warnings, 'warning')} />}
      {cannotTell && <Mark word="cannot-tell" text="checks cannot tell" />}
    </small>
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
  const isOpen = run === place.run && !place.page && !place.compare;
  const linkOf = (session: string): string =>
    isOpen ? linkTo({ session, select: FIRST_PROBLEM }) : linkToRun(run, session);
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
