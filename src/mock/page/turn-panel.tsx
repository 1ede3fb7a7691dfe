import type { JSX } from 'preact';
import { Line, visible } from '../../os/web/page/text.js';
import { type SessionState, STOP_REASONS } from '../state.js';
import { onFields, useSending } from './sending.js';

export function TurnPanel({
  session,
  replaying,
}: {
  session: SessionState | undefined;
  replaying: boolean;
}): JSX.Element {
  const { send, problem } = useSending();
  const turn = session?.turn;
  const byHand = turn?.by === 'hand';
  return (
    <section aria-label="Turn">
      <div class="line">
        <h2>Turn</h2>
        {turn && <span class="badge warn">{byHand ? 'waits for you' : 'playing'}</span>}
        {session && (
          <Line
            class="muted clip end"
            title="The mode and the working folder"
            text={`${session.mode} · ${session.cwd}`}
          />
        )}
      </div>
      {turn ? (
        <pre class="prompt">{visible(turn.prompt) || '(a prompt with no text)'}</pre>
      ) : (
        <p class="prompt muted">
          {session ? 'No turn is open. Send a prompt from the client.' : 'The client has opened no session yet.'}
        </p>
      )}
      <form class="line" onSubmit={onFields(({ stopReason }) => send('end', { session: session?.id, stopReason }))}>
        <button type="submit" disabled={!byHand}>
          End turn
        </button>
        <select name="stopReason" aria-label="Stop reason" disabled={!byHand}>
          {STOP_REASONS.map((reason) => (
            <option key={reason}>{reason}</option>
          ))}
        </select>
        {byHand && replaying && <span class="muted">The replay begins with the next prompt.</span>}
      </form>
      {problem}
    </section>
  );
}
