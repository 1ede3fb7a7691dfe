// The target is the session that this tab steers.
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { Line } from '../../os/web/page/text.js';
import { printable } from '../../text/text.js';
import type { MockState, SessionState } from '../state.js';
import { onlyFirstClick } from './sending.js';

export interface PanelProps {
  session: SessionState | undefined;
  state: MockState;
}

export function waitsForUser({ turns }: SessionState): boolean {
  return turns[0]?.by === 'hand';
}

/** The address holds the target. The page picks one only while it has none, and after that only the user does. */
export function useTarget(sessions: SessionState[]): [SessionState | undefined, (id: string) => void] {
  const [id, setId] = useState(location.hash.slice(1));
  const target = sessions.find((session) => session.id === id) ?? sessions.findLast(waitsForUser) ?? sessions.at(-1);
  useLayoutEffect(() => {
    if (!target) return;
    history.replaceState(null, '', `#${target.id}`);
    setId(target.id);
  }, [target?.id, id]);
  useEffect(() => {
    const follow = (): void => setId(location.hash.slice(1));
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return [target, setId];
}

interface PickerProps {
  sessions: SessionState[];
  target: SessionState | undefined;
  choose(id: string): void;
}

export function TargetPicker({ sessions, target, choose }: PickerProps): JSX.Element | null {
  if (!target) return null;
  const other = sessions.findLast((session) => session !== target && waitsForUser(session));
  return (
    <div class="line end">
      {other && (
        <button type="button" class="warn clip" onClick={onlyFirstClick(() => choose(other.id))}>
          Go to {other.id}, which has a prompt
        </button>
      )}
      <select aria-label="Session" value={target.id} onChange={({ currentTarget }) => choose(currentTarget.value)}>
        {sessions.map(({ id, cwd, closed, turns }) => (
          <option key={id} value={id}>
            {printable(`${id}${closed ? ' (closed)' : ''}${turns.length > 0 ? ' (turn open)' : ''} · ${cwd}`)}
          </option>
        ))}
      </select>
    </div>
  );
}

/** Stands beside each button that sends something. */
export function TargetName({ session }: Pick<PanelProps, 'session'>): JSX.Element | null {
  if (!session) return null;
  return <Line class="muted clip grow" title={printable(session.cwd)} text={`in ${session.id} · ${session.cwd}`} />;
}
