import { type JSX, render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { listen } from '../../os/web/page/http.js';
import { Line } from '../../os/web/page/text.js';
import { MAX_ROWS, type MockEvent, type MockState, type Row } from '../state.js';
import { ActionPanel } from './action-panel.js';
import { ReplayPanel } from './replay-panel.js';
import { TrafficList } from './traffic-list.js';
import { TurnPanel } from './turn-panel.js';

function App(): JSX.Element {
  const [state, setState] = useState<MockState>();
  const [rows, setRows] = useState<Row[]>([]);
  const [connected, setConnected] = useState(true);
  const [chosen, setChosen] = useState<string>();
  useEffect(() => {
    const take = (event: MockEvent): void =>
      'state' in event ? setState(event.state) : setRows((known) => merged(known, event.rows));
    return listen(take, setConnected);
  }, []);

  const sessions = state?.sessions ?? [];
  const session = sessions.find(({ id }) => id === chosen) ?? sessions.findLast(({ turn }) => turn) ?? sessions.at(-1);
  useEffect(() => {
    document.title = `${session?.turn?.by === 'hand' ? '● ' : ''}Mock agent · agent-taps`;
  }, [session?.turn?.by]);

  return (
    <main>
      <header>
        <h1>Mock agent</h1>
        <span class={`badge ${state?.replay ? 'warn' : 'good'}`} role="status">
          {state?.replay ? 'replay' : 'manual'}
        </span>
        <span class="muted clip">{state?.client ? <Line text={`for ${state.client}`} /> : 'waiting for a client'}</span>
        {session && (
          <select
            aria-label="Session"
            value={session.id}
            onChange={({ currentTarget }) => setChosen(currentTarget.value)}
          >
            {sessions.map(({ id, turn }) => (
              <option key={id} value={id}>
                {turn ? `${id} (turn open)` : id}
              </option>
            ))}
          </select>
        )}
      </header>
      {!connected && (
        <p class="problem bad" role="alert">
          taps mock has stopped. When the client starts it again, it has a new address.
        </p>
      )}
      <div class="panes">
        <fieldset class="controls" disabled={!connected}>
          <TurnPanel session={session} replaying={Boolean(state?.replay)} />
          <ActionPanel session={session} unoffered={state?.client ? state.unoffered : []} />
          <ReplayPanel log={state?.log ?? null} replay={state?.replay ?? null} />
        </fieldset>
        <TrafficList rows={rows} />
      </div>
    </main>
  );
}

function merged(known: Row[], changed: Row[]): Row[] {
  const byNumber = new Map([...known, ...changed].map((row) => [row.number, row]));
  return [...byNumber.values()].sort((a, b) => a.number - b.number).slice(-MAX_ROWS);
}

render(<App />, document.getElementById('app') as HTMLElement);
