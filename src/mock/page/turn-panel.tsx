import type { JSX } from 'preact';
import prettyBytes from 'pretty-bytes';
import { Line, visible } from '../../os/web/page/text.js';
import { printable } from '../../text/text.js';
import { STOP_REASONS, type TurnState } from '../state.js';
import { onFields, onlyFirstClick, useSending } from './sending.js';
import { type PanelProps, TargetName } from './target.js';

export function TurnPanel({ session, state: { replay, log } }: PanelProps): JSX.Element {
  const { send, problem } = useSending();
  const [turn, ...later] = session?.turns ?? [];
  const byHand = turn?.by === 'hand';
  const recordedTurns = (replay && log?.sessions[replay.session]?.prompts.length) ?? 0;
  const end = onFields(({ stopReason }) => send('end', { session: session?.id, turn: turn?.number, stopReason }));
  return (
    <section aria-label="Turn">
      <div class="line">
        <h2>Turn</h2>
        {turn && <span class="badge warn">{byHand ? 'waits for you' : 'playing'}</span>}
        {later.length > 0 && <span class="badge">{later.length} more after it</span>}
        {session && <Line class="muted clip end" text={`Mode: ${session.mode}`} />}
      </div>
      {turn ? <Prompt turn={turn} /> : <p class="prompt muted">{whyNoTurn(session)}</p>}
      <form class="line" onSubmit={end}>
        <button type="submit" disabled={!byHand} onClick={onlyFirstClick()}>
          End turn
        </button>
        <select name="stopReason" aria-label="Stop reason" disabled={!byHand}>
          {STOP_REASONS.map((reason) => (
            <option key={reason}>{reason}</option>
          ))}
        </select>
        <TargetName session={session} />
      </form>
      {byHand && (session?.played ?? 0) < recordedTurns && <p class="muted">The replay plays the next prompt.</p>}
      {problem}
    </section>
  );
}

function Prompt({ turn: { prompt, attachments } }: { turn: TurnState }): JSX.Element {
  return (
    <div class="prompt">
      {attachments.map(({ type, name, bytes }, index) => (
        <p key={index} class="line" title={printable(name)}>
          <Line class="badge" text={type} />
          <Line class="clip grow" text={name} />
          {bytes !== undefined && <span class="muted">{prettyBytes(bytes)}</span>}
        </p>
      ))}
      <pre>{visible(prompt) || '(a prompt with no text)'}</pre>
    </div>
  );
}

function whyNoTurn(session: PanelProps['session']): string {
  if (!session) return 'The client has opened no session yet.';
  return session.closed ? 'This session is closed.' : 'No turn is open. Send a prompt from the client.';
}
