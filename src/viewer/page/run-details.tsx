import type { JSX } from 'preact';
import { Line } from '../../os/web/page/text.js';
import type { Connection } from '../../protocol/frame.js';
import { commandLine, formatDuration } from '../../text/text.js';
import type { Fact, Overview } from '../api.js';
import { Facts } from './blocks.js';
import { formatDate, Mark } from './marks.js';
import { go } from './place.js';

const MAX_SHOWN = 100;

/** Shown while nothing is selected: what was checked, the sessions, and each connection. */
export function RunDetails({ overview, session }: { overview: Overview; session: string | undefined }): JSX.Element {
  const { check, connections } = overview;
  const sessions = overview.sessions.filter(({ id }) => id === (session ?? id));
  return (
    <>
      <header>
        <h2>About this run</h2>
        <button
          type="button"
          class="quiet end narrow-only"
          aria-label="Close"
          onClick={() => go({ select: undefined })}
        >
          ✕
        </button>
      </header>
      <div id="details" class="body" tabIndex={-1}>
        {check && (
          <p class="muted">
            <Line text={check.notes.join(' ')} />
          </p>
        )}
        {connections.slice(0, MAX_SHOWN).map((connection) => (
          <section key={connection.id} class="block">
            <h2>
              <span class={`sender ${connection.protocol === 'acp' ? 'agent' : 'server'}`}>
                <Line text={connection.name} />
              </span>{' '}
              {!connection.complete && <Mark word="incomplete" badge />}
            </h2>
            <Facts facts={factsOf(connection)} />
          </section>
        ))}
        {sessions.slice(0, MAX_SHOWN).map(({ id, title, facts }) => (
          <section key={id} class="block">
            <h2 class="clip">
              <Line text={title} />
            </h2>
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

function factsOf(connection: Connection): Fact[] {
  const { id, protocol, parent, command, url, cwd, startedAt, endedAt, exitCode, signal, loss, timed } = connection;
  const ending = signal ?? (exitCode !== null && `exit status ${exitCode}`);
  const after = timed && endedAt !== null && `after ${formatDuration(endedAt - startedAt)}`;
  const facts = {
    Connection: `${id}, ${protocol.toUpperCase()}${parent === null ? '' : `, started by ${parent}`}`,
    Command: command && commandLine(command),
    Address: url,
    Folder: cwd,
    Started: timed ? formatDate(startedAt) : 'the log had no times',
    Ended: endedAt === null ? 'still live' : [after, ending].filter(Boolean).join(', '),
    Lost: loss,
    Masking: !connection.mask && 'off: it may hold credentials',
  };
  return Object.entries(facts).flatMap(([name, value]): Fact[] => (value ? [[name, value]] : []));
}
