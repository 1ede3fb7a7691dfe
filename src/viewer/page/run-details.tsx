import type { JSX } from 'preact';
import { Line } from '../../os/web/page/text.js';
import type { Connection } from '../../protocol/frame.js';
import { commandLine, formatDuration } from '../../text/text.js';
import type { Fact, Overview } from '../api.js';
import { factsOf } from '../run/text-blocks.js';
import { Facts } from './blocks.js';
import { CloseButton } from './buttons.js';
import { formatDate, Mark } from './marks.js';

const MAX_SHOWN = 100;

/** Shown while nothing is selected: what was checked, the sessions, and each connection. */
export function RunDetails({ overview, session }: { overview: Overview; session: string | undefined }): JSX.Element {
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
