import { type JSX, render } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { Line } from '../../os/web/page/text.js';
import { plural, printable } from '../../text/text.js';
import type { Overview } from '../api.js';
import { ComparisonPage } from './comparison-page.js';
import { KeyHelp, ThemeButton } from './controls.js';
import { formatDate, Mark } from './marks.js';
import { OverviewPage } from './overview-page.js';
import { go, linkTo, type Place, runsFilterOf, usePlace } from './place.js';
import { RunList } from './run-list.js';
import { RunPage } from './run-page.js';
import { DatabaseContext, useAnswer, useSource } from './source.js';

const RUNS_AT_ONCE = 100;

render(<App />, document.getElementById('app') as HTMLElement);

function App(): JSX.Element {
  const connected = useSource();
  const place = usePlace();
  const { run, session, page, compare } = place;
  const [limit, setLimit] = useState(RUNS_AT_ONCE);
  const [drawer, setDrawer] = useState(false);
  const { answer: runs, error: runsError } = useAnswer('runs', {
    filter: runsFilterOf(place),
    limit,
    open: page ? undefined : run,
  });
  const asked = useAnswer('overview', run === undefined || page ? undefined : { run });
  const overview = asked.query?.run === run ? asked.answer : undefined;
  const ofSession = useAnswer('runOfSession', run === undefined && session ? { session } : undefined).answer;
  const meant = session ? ofSession : runs?.newest;
  const error = connected ? (runsError ?? asked.error) : 'taps ui has stopped. What is shown may be out of date.';

  useLayoutEffect(() => {
    if (run === undefined && meant && !page) go({ run: meant }, 'replace');
    document.title = run === undefined ? 'agent-taps' : `${printable(run)} · agent-taps`;
  }, [run, meant, page]);
  useEffect(() => setDrawer(false), [run, session, page, compare]);

  return (
    <div class={`shell${drawer ? ' drawer' : ''}`}>
      <RunList runs={runs} overview={overview ?? undefined} onMore={() => setLimit(limit + RUNS_AT_ONCE)} />
      <main>
        <header>
          <button
            type="button"
            class="quiet runs-button"
            aria-label="Runs"
            aria-expanded={drawer}
            onClick={() => setDrawer(!drawer)}
          >
            ☰
          </button>
          {page ? <h2>Overview</h2> : compare ? <h2>Two runs</h2> : overview && <RunHeading overview={overview} />}
          <span class="end" />
          <KeyHelp />
          <ThemeButton />
        </header>
        {error && (
          <p class="finding bad" role="alert">
            <Line text={error} />
          </p>
        )}
        <DatabaseContext.Provider value={runs?.db ?? null}>
          {page && <OverviewPage unread={runs?.unread ?? 0} />}
          {overview && compare && <ComparisonPage runs={[overview.name, compare]} />}
          {overview && !compare && <RunPage key={run} overview={overview} place={place} />}
        </DatabaseContext.Provider>
        {runs && !page && (run === undefined ? meant === null : overview === null) && (
          <Waiting db={runs.db} place={place} />
        )}
      </main>
    </div>
  );
}

function RunHeading({ overview }: { overview: Overview }): JSX.Element {
  const { name, live, complete, startedAt, check, read } = overview;
  return (
    <>
      <h2 class="clip">
        <a href={linkTo({ select: 'run' })} title="About this run">
          <Line text={name} />
        </a>
      </h2>
      {live && <span class="live">live</span>}
      <span class="muted wide-only">{formatDate(startedAt)}</span>
      {!complete && <Mark word="incomplete" badge />}
      {read < 1 && <span class="muted">{Math.floor(read * 100)}% read</span>}
      {check && (
        <a class="outcome" href={linkTo(check.errors + check.warnings > 0 ? { view: 'findings' } : { select: 'run' })}>
          {check.errors > 0 && <Mark word="error" text={plural(check.errors, 'error')} badge />}
          {check.warnings > 0 && <Mark word="warning" text={plural(check.warnings, 'warning')} badge />}
          {check.outcome === 'cannot-tell' && <Mark word="cannot-tell" text="checks cannot tell" badge />}
          {check.outcome === 'pass' && check.warnings === 0 && check.compared > 0 && (
            <Mark word="success" text={`checks pass, ${plural(check.compared, 'call')} compared`} badge />
          )}
          {check.outcome === 'pass' && check.warnings === 0 && check.compared === 0 && (
            <Mark word="protocol" text="protocol checked, no call compared" badge />
          )}
        </a>
      )}
    </>
  );
}

function Waiting({ db, place: { run, session } }: { db: string | null; place: Place }): JSX.Element {
  const awaited = run ? `run ${run}` : session ? `session ${session}` : 'the first run';
  if (db === null) return <p class="empty">This file holds another run.</p>;
  return (
    <div class="empty waiting">
      <Line as="h2" text={`Waiting for ${awaited}`} />
      <p>
        It appears here as soon as a tap records to <Line as="code" text={db} />
      </p>
      <p>
        <code>taps demo</code> records a small one, and <code>taps wrap</code> puts the taps into your editor.
      </p>
    </div>
  );
}
