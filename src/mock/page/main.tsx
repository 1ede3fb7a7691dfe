import { type JSX, render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Line } from '../../os/web/page/text.js';
import { MAX_ROWS, type MockEvent, type MockState, type Row } from '../state.js';
import { ActionPanel } from './action-panel.js';
import { listenInAllTabs } from './events.js';
import { ReplayPanel } from './replay-panel.js';
import { TargetPicker, useTarget, waitsForUser } from './target.js';
import { TrafficList } from './traffic-list.js';
import { TurnPanel } from './turn-panel.js';

function App(): JSX.Element | null {
  const [latest, setLatest] = useState<MockEvent>();
  const [connected, setConnected] = useState(true);
  useEffect(() => {
    const take = ({ state, rows }: MockEvent): void =>
      setLatest((known) => ({ state, rows: merged(known?.rows ?? [], rows) }));
    listenInAllTabs(take, setConnected);
  }, []);
  if (!latest) return connected ? null : <Stopped />;
  return <Page state={connected ? latest.state : afterEnd(latest.state)} rows={latest.rows} connected={connected} />;
}

function Page({ state, rows, connected }: MockEvent & { connected: boolean }): JSX.Element {
  const { client, sessions, replay } = state;
  const [session, choose] = useTarget(sessions);
  const isAwaited = sessions.some(waitsForUser);
  useEffect(() => {
    document.title = `${isAwaited ? '● ' : ''}Mock agent · agent-taps`;
  }, [isAwaited]);

  const [tint, status] = connected ? statusOf(replay) : ['bad', 'stopped'];
  return (
    <main>
      <header>
        <h1>Mock agent</h1>
        <span class={`badge ${tint}`} role="status">
          {status}
        </span>
        {client && <Line class="muted clip" text={`for ${client.name} · ACP v${client.version}`} />}
        {!client && connected && <span class="muted clip">waiting for a client</span>}
        <TargetPicker sessions={sessions} target={session} choose={choose} />
      </header>
      {!connected && <Stopped />}
      <div class="panes">
        <fieldset class="controls" disabled={!connected}>
          <TurnPanel session={session} state={state} />
          <ActionPanel session={session} state={state} />
          <ReplayPanel session={session} state={state} />
        </fieldset>
        <TrafficList rows={rows} target={session?.id} connected={connected} />
      </div>
    </main>
  );
}

function Stopped(): JSX.Element {
  return (
    <p class="problem bad" role="alert">
      taps mock has stopped. When the client starts it again, it has a new address.
    </p>
  );
}

function statusOf(replay: MockState['replay']): [tint: string, text: string] {
  if (!replay) return ['good', 'manual'];
  return replay.sideEffects ? ['bad', 'replay, with writes and commands'] : ['warn', 'replay'];
}

/** An agent that was killed sends no last word, so the page itself drops all that was going on. */
function afterEnd(state: MockState): MockState {
  const sessions = state.sessions.map((session) => ({ ...session, closed: true, turns: [], commands: [] }));
  return { ...state, sessions, loading: null, replay: null };
}

function merged(known: Row[], changed: Row[]): Row[] {
  if (changed.length === 0) return known;
  const byNumber = new Map([...known, ...changed].map((row) => [row.number, row]));
  return [...byNumber.values()].sort((a, b) => a.number - b.number).slice(-MAX_ROWS);
}

render(<App />, document.getElementById('app') as HTMLElement);
