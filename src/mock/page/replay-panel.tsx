import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Line } from '../../os/web/page/text.js';
import { plural, printable } from '../../text/text.js';
import { type LogState, type ReplaySettings, versionProblem } from '../state.js';
import { onFields, useSending } from './sending.js';
import type { PanelProps } from './target.js';

/** A file of this size, once in base64, is about what the server takes in one request. */
const MAX_FILE_BYTES = 90_000_000;

export function ReplayPanel({ session, state }: PanelProps): JSX.Element {
  const { log, loading, replay } = state;
  const { send, problem, setProblem } = useSending();
  const [sending, setSending] = useState<string>();
  const load = async (name: string, content: () => Promise<object>): Promise<void> => {
    setProblem(null);
    setSending(name);
    await content().then(
      (body) => send('load', { name, ...body }),
      () => setProblem(`${name} cannot be read.`),
    );
    setSending(undefined);
  };
  const loadFile = async (input: HTMLInputElement): Promise<void> => {
    const [file] = input.files ?? [];
    if (!file) return;
    if (file.size > MAX_FILE_BYTES) setProblem(`${file.name} is too large for the page. Start taps mock with --file.`);
    else await load(file.name, async () => ({ base64: await base64Of(file) }));
    // The same file may be chosen again after it has changed.
    input.value = '';
  };
  const awaited = loading?.name ?? sending;
  return (
    <section aria-label="Replay">
      <h2>Replay</h2>
      {awaited !== undefined && (
        <div class="line">
          <progress aria-label="Loading" />
          <Line class="clip" text={`Loading ${awaited}`} />
          {loading?.frames ? <span class="muted count">{plural(loading.frames, 'frame')}</span> : null}
        </div>
      )}
      {log && awaited === undefined && <Player key={JSON.stringify(log)} log={log} session={session} state={state} />}
      <form
        hidden={replay !== null || awaited !== undefined}
        onSubmit={onFields(({ text }) => load('The pasted log', async () => ({ text })))}
      >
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

function Player({ log, session, state: { client, replay } }: PanelProps & { log: LogState }): JSX.Element {
  const [draft, setDraft] = useState<ReplaySettings>({ session: 0, speed: 1, sideEffects: false });
  const { send, problem } = useSending();
  // This tab's own choices show only until a replay is in force, whoever started it.
  const settings = replay ?? draft;
  const change = (part: Partial<ReplaySettings>): void => setDraft((known) => ({ ...known, ...part }));
  const { prompts = [], version = 1 } = log.sessions[settings.session] ?? {};
  const unplayable = versionProblem(version, client?.version);
  const played = replay ? session?.played : undefined;
  return (
    <form onSubmit={onFields(() => send('start', draft))} autocomplete="off">
      <div class="field">
        <label for="recorded" class="clip">
          <Line text={`Recorded session (${log.name})`} />
        </label>
        <select
          id="recorded"
          value={settings.session}
          disabled={replay !== null}
          onChange={({ currentTarget }) => change({ session: Number(currentTarget.value) })}
        >
          {log.sessions.map(({ id, agent, prompts: own }, index) => (
            <option key={index} value={index}>
              {printable(`${plural(own.length, 'turn')} · ${agent} · ${id}`)}
            </option>
          ))}
        </select>
      </div>
      <fieldset class="line" disabled={replay !== null}>
        <select
          aria-label="Speed"
          value={settings.speed}
          onChange={({ currentTarget }) => change({ speed: Number(currentTarget.value) })}
        >
          <option value="1">Recorded timing</option>
          <option value="4">4 times as fast</option>
          <option value="0">No pauses</option>
        </select>
        <label class="line">
          <input
            type="checkbox"
            checked={settings.sideEffects}
            onChange={({ currentTarget }) => change({ sideEffects: currentTarget.checked })}
          />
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
        <span class="muted">in every session</span>
      </div>
      {unplayable && <p class="warn">{unplayable}</p>}
      {problem}
      {played !== undefined && (
        <p class="muted">{`${session?.id} has begun ${played} of ${plural(prompts.length, 'turn')}`}</p>
      )}
      <ol class="turns">
        {prompts.map((prompt, index) => (
          <li key={index} class={index < (played ?? 0) ? 'muted' : undefined} aria-current={index === played}>
            <Line as="p" class="clip" text={prompt || '(its prompt is not in the log)'} />
          </li>
        ))}
      </ol>
    </form>
  );
}

/** The bytes as they are, since only the importer knows how a log may be encoded. */
function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(',')[1] ?? '');
    reader.onerror = reject;
    reader.readAsDataURL(file);
  });
}
