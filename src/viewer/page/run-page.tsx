import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { Line } from '../../os/web/page/text.js';
import type { Connection } from '../../protocol/frame.js';
import { commandLine, formatDuration } from '../../text/text.js';
import { type Fact, type List, listsFrames, type Overview } from '../api.js';
import { factsOf } from '../run/blocks.js';
import { Facts } from './blocks.js';
import { COLUMNS } from './columns.js';
import { CloseButton, useKeys } from './controls.js';
import { Conversation } from './conversation.js';
import { Details } from './details.js';
import { Lanes } from './lanes.js';
import { formatCount, formatDate, Mark } from './marks.js';
import { currentPlace, FIRST_PROBLEM, filterOf, go, linkTo, type Place } from './place.js';
import { step } from './source.js';
import { Table } from './table.js';
import { Toolbar } from './toolbar.js';

/** One run: a list in one of the views, and the details of what is selected. */
export function RunPage({ overview, place }: { overview: Overview; place: Place }): JSX.Element {
  const { name: run, live, read, outlined, counts } = overview;
  const { view, session } = place;
  const select = place.select === FIRST_PROBLEM ? undefined : place.select;
  const list = listAt(run, place);
  const [first, setFirst] = useState(0);

  const isOutline = read < 1 && !listsFrames(view) && outlined === true && !place.grep;
  const isJudged = read === 1 || isOutline;

  // A link that says what to select is respected; any other opens on the first problem.
  useLayoutEffect(() => {
    if (!place.select) go({ select: FIRST_PROBLEM }, 'replace');
  }, [session]);
  useLayoutEffect(() => {
    if (place.select === FIRST_PROBLEM && isJudged) stepToProblem(run, 1, true);
  }, [place.select, session, isJudged]);

  useKeys({
    n: () => stepToProblem(run, 1),
    p: () => stepToProblem(run, -1),
    Enter: () => document.getElementById('details')?.focus(),
    Escape: () => {
      go({ select: undefined }, 'replace');
      document.getElementById('rows')?.focus();
    },
  });

  const digits = { '--digits': formatCount(counts.frames).length, '--call-digits': String(counts.calls).length };
  const waiting = !isJudged && !listsFrames(view);
  // The outline of Calls and Findings has all their rows. Any other list starts anew, and so finds its selection.
  const key = `${view} ${isOutline && view !== 'calls' && view !== 'findings'}`;
  return (
    <>
      <Toolbar overview={overview} place={place} />
      {isOutline && (
        <p class="reading muted">
          <progress value={read} /> This is an outline. Permissions, commands, the rest of long messages and search
          follow once the run is read.
        </p>
      )}
      {view === 'timeline' && read === 1 && <Lanes list={list} first={first} />}
      <div class={`panes${select ? ' selected' : ''}`} style={digits}>
        {waiting ? (
          <section class="list">
            <p class="empty">
              <progress value={read} /> Reading the run. <a href={linkTo({ view: 'frames' })}>Its frames</a> can be seen
              meanwhile.
            </p>
          </section>
        ) : view === 'conversation' ? (
          <Conversation key={key} list={list} live={live} />
        ) : (
          <Table key={key} list={list} columns={COLUMNS[view]} live={live && read === 1} onScroll={setFirst} />
        )}
        <Splitter />
        <aside aria-label="Details">
          {select && select !== 'run' ? (
            <Details run={run} select={select} reading={read < 1} />
          ) : (
            <RunDetails overview={overview} session={place.session} />
          )}
        </aside>
      </div>
    </>
  );
}

function listAt(run: string, place: Place): List {
  return { run, view: place.view, filter: filterOf(place) };
}

function stepToProblem(run: string, by: 1 | -1, isOpening = false): void {
  const queryOf = () => ({ ...listAt(run, currentPlace()), select: currentPlace().select, by });
  step('problem', queryOf, (id) => {
    const place = currentPlace();
    // The reader may have gone elsewhere meanwhile.
    if (place.run === run && (isOpening ? place.select === FIRST_PROBLEM : id))
      go({ select: id ?? undefined }, 'replace');
  });
}

const RESIZE_STEPS: Record<string, number> = { ArrowLeft: 4, ArrowRight: -4 };

/** Sets the share of the width that the details take, by dragging or with the arrow keys. */
function Splitter(): JSX.Element {
  const [percent, setPercent] = useState(44);
  const resize = (to: number): void => setPercent(Math.max(20, Math.min(75, to)));
  useLayoutEffect(() => document.documentElement.style.setProperty('--details', `${percent}%`), [percent]);
  return (
    <hr
      tabIndex={0}
      aria-label="Width of the details"
      aria-orientation="vertical"
      aria-valuenow={Math.round(percent)}
      onKeyDown={({ key }) => resize(percent + (RESIZE_STEPS[key] ?? 0))}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={({ currentTarget, pointerId, clientX }) => {
        const panes = currentTarget.parentElement?.getBoundingClientRect();
        if (panes && currentTarget.hasPointerCapture(pointerId)) resize(((panes.right - clientX) / panes.width) * 100);
      }}
    />
  );
}

const MAX_SHOWN = 100;

/** Shown while nothing is selected: what was checked, the sessions, and each connection. */
function RunDetails({ overview, session }: { overview: Overview; session: string | undefined }): JSX.Element {
  const { check, connections } = overview;
  const sessions = overview.sessions.filter(({ id }) => id === (session ?? id));
  return (
    <>
      <header>
        <h2>About this run</h2>
        <CloseButton narrowOnly />
      </header>
      <div id="details" class="body" tabIndex={-1}>
        {check && <Line as="p" class="muted" text={check.notes.join(' ')} />}
        {connections.slice(0, MAX_SHOWN).map((connection) => (
          <section key={connection.id} class="block">
            <h2>
              <Line class={`sender ${connection.protocol === 'acp' ? 'agent' : 'server'}`} text={connection.name} />{' '}
              {!connection.complete && <Mark word="incomplete" badge />}
            </h2>
            <Facts facts={connectionFacts(connection)} />
          </section>
        ))}
        {sessions.slice(0, MAX_SHOWN).map(({ id, title, facts }) => (
          <section key={id} class="block">
            <Line as="h2" class="clip" text={title} />
            <Facts facts={facts} />
          </section>
        ))}
        {Math.max(connections.length, sessions.length) > MAX_SHOWN && (
          <p class="muted">Only the first {MAX_SHOWN} connections and sessions are shown.</p>
        )}
      </div>
    </>
  );
}

function connectionFacts(connection: Connection): Fact[] {
  const { id, protocol, parent, command, url, cwd, startedAt, endedAt, exitCode, signal, loss, timed } = connection;
  const ending = signal ?? (exitCode !== null && `exit status ${exitCode}`);
  const after = timed && endedAt !== null && `after ${formatDuration(endedAt - startedAt)}`;
  return factsOf({
    Connection: `${id}, ${protocol.toUpperCase()}${parent === null ? '' : `, started by ${parent}`}`,
    Command: command && commandLine(command),
    Address: url,
    Folder: cwd,
    Started: timed ? formatDate(startedAt) : 'the log had no times',
    Ended: endedAt === null ? 'still live' : [after, ending].filter(Boolean).join(', '),
    Lost: loss,
    Masking: !connection.mask && 'off: it may hold credentials',
  });
}
