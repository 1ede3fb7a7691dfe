import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Line } from '../../os/web/page/text.js';
import { plural, printable } from '../../text/text.js';
import type { LogState, MockState } from '../state.js';
import { onFields, useSending } from './sending.js';

/** As base64, this is about what the server takes in one request. */
const MAX_FILE_BYTES = 11 * 1024 * 1024;

export function ReplayPanel({ log, replay }: Pick<MockState, 'log' | 'replay'>): JSX.Element {
  const { send, problem, setProblem } = useSending();
  const loadFile = async (input: HTMLInputElement): Promise<void> => {
    const [file] = input.files ?? [];
    if (!file) return;
    if (file.size > MAX_FILE_BYTES) setProblem(`${file.name} is too large for the page. Start taps mock with --file.`);
    else await send('load', { name: file.name, base64: await base64Of(file) });
    // The same file may be chosen again after it has changed.
    input.value = '';
  };
  return (
    <section aria-label="Replay">
      <h2>Replay</h2>
      {log && <Player key={JSON.stringify(log)} log={log} replay={replay} />}
      <form hidden={replay !== null} onSubmit={onFields(({ text }) => send('load', { text }))}>
        <div class="field">
          <label for="log">{log ? 'Another log' : 'Log'}</label>
          <textarea
            id="log"
            name="text"
            rows={2}
            required
            spellcheck={false}
            placeholder="Paste a JetBrains or Zed log, or an export"
          />
        </div>
        <div class="line">
          <button type="submit">Load</button>
          <input type="file" aria-label="Load a file" onChange={({ currentTarget }) => loadFile(currentTarget)} />
        </div>
      </form>
      {problem}
    </section>
  );
}

function Player({ log, replay }: { log: LogState; replay: MockState['replay'] }): JSX.Element {
  const [picked, setPicked] = useState(0);
  const { send, problem } = useSending();
  const session = replay?.session ?? picked;
  const { prompts = [], problem: unplayable } = log.sessions[session] ?? {};
  const start = onFields(({ speed, sideEffects }) =>
    send('start', { session, speed: Number(speed), sideEffects: sideEffects !== undefined }),
  );
  return (
    <form onSubmit={start}>
      <div class="field">
        <label for="recorded" class="clip">
          <Line text={`Recorded session (${log.name})`} />
        </label>
        <select
          id="recorded"
          value={session}
          disabled={replay !== null}
          onChange={({ currentTarget }) => setPicked(Number(currentTarget.value))}
        >
          {log.sessions.map(({ id, agent, prompts: own }, index) => (
            <option key={index} value={index}>
              {printable(`${plural(own.length, 'turn')} · ${agent} · ${id}`)}
            </option>
          ))}
        </select>
      </div>
      <fieldset class="line" disabled={replay !== null}>
        <select name="speed" aria-label="Speed">
          <option value="1">Recorded timing</option>
          <option value="4">4 times as fast</option>
          <option value="0">No pauses</option>
        </select>
        <label class="line">
          <input type="checkbox" name="sideEffects" />
          Send its writes and commands
        </label>
      </fieldset>
      <div class="line">
        <button type="submit" class="primary" disabled={replay !== null || Boolean(unplayable)}>
          Start replay
        </button>
        <button type="button" disabled={!replay} onClick={() => send('stop')}>
          Stop
        </button>
        <span class="muted">
          {unplayable ?? (replay && `${replay.played} of ${plural(prompts.length, 'turn')} played`)}
        </span>
      </div>
      {problem}
      <ol class="turns">
        {prompts.map((prompt, index) => (
          <li
            key={index}
            class={replay && index < replay.played ? 'muted' : undefined}
            aria-current={index === replay?.played}
          >
            <Line as="p" class="clip" text={prompt || '(its prompt is not in the log)'} />
          </li>
        ))}
      </ol>
    </form>
  );
}

/** The bytes as they are, since only the importer knows how a log may be encoded. */
async function base64Of(file: File): Promise<string> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
}
