import { type JSX, render } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { Line } from '../../os/web/page/text.js';
import { plural, printable } from '../../text/text.js';
import type { Overview } from '../api.js';
import { KeyHelp, ThemeButton } from './controls.js';
import { formatDate, Mark } from './marks.js';
import { go, linkTo, usePlace } from './place.js';
import { RunList } from './run-list.js';
import { RunPage } from './run-page.js';
import { DatabaseContext, useAnswer, useSource } from './source.js';

const RUNS_AT_ONCE = 100;

render(<App />, document.getElementById('app') as HTMLElement);

function App(): JSX.Element {
  const connected = useSource();
  const place = usePlace();
  const { run } = place;
  const [wanted, setWanted] = useState({ text: '', limit: RUNS_AT_ONCE });
  const [drawer, setDrawer] = useState(false);
  const { answer: runs, error: runsError } = useAnswer('runs', wanted);
  const asked = useAnswer('overview', run === undefined ? undefined : { run });
  const overview = asked.query?.run === run ? asked.answer : undefined;
  const newest = runs?.runs[0]?.name;
  const error = connected ? (runsError ?? asked.error) : 'taps ui has stopped. What is shown may be out of date.';

  useLayoutEffect(() => {
    if (run === undefined && newest !== undefined) go({ run: newest }, 'replace');
    document.title = run === undefined ? 'agent-taps' : `${printable(run)} · agent-taps`;
  }, [run, newest]);
  useEffect(() => setDrawer(false), [run, place.session]);

  return (
    <div class={`shell${drawer ? ' drawer' : ''}`}>
      <RunList
        runs={runs}
        overview={overview ?? undefined}
        search={wanted.text}
        onSearch={(text) => setWanted({ text, limit: RUNS_AT_ONCE })}
        onMore={() => setWanted({ ...wanted, limit: wanted.limit + RUNS_AT_ONCE })}
      />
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
          {overview && <RunHeading overview={overview} />}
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
          {overview && <RunPage key={run} overview={overview} place={place} />}
        </DatabaseContext.Provider>
        {runs && (run === undefined ? !newest : overview === null) && <Waiting db={runs.db} run={run} />}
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

function Waiting({ db, run }: { db: string | null; run: string | undefined }): JSX.Element {
  if (db === null) return <p class="empty">This file holds another run.</p>;
  return (
    <div class="empty waiting">
      <h2>{run === undefined ? 'Waiting for the first run' : <Line text={`Waiting for run ${run}`} />}</h2>
      <p>
        It appears here as soon as a tap records to <Line as="code" text={db} />
      </p>
      <p>
        <code>taps demo</code> records a small one, and <code>taps wrap</code> puts the taps into your editor.
      </p>
    </div>
  );
}
