import { countWhile } from '../model/bisect.js';
import type { Frame } from '../model/frame.js';
import type { Turn } from '../model/session.js';
import type { RunView } from '../query/run-view.js';

/** What a server says of itself is the same for every session, and calls are joined by it. */
const INTRODUCTION = /^(initialize|server\/discover|.*\/list)$/;

/** Tells the frames that may go into an export of one session: its own, and those that cannot be about another. */
export function selectorOfSession(view: RunView, session: string): (frame: Frame) => boolean {
  const model = view.model(session);
  const sessionOf = view.frameSessions(model);
  const { sessions, exchanges, connections } = model;
  const turns = sessions.flatMap((one) => one.turns);
  const inOwnTurn = coverOf(turns.filter((turn) => turn.session === session));
  const inAnyTurn = coverOf(turns);
  const inOtherTurn = (frame: number): boolean => inAnyTurn(frame) && !inOwnTurn(frame);

  const ofExchanges = new Map<number | null, boolean>();
  for (const { protocol, method, frame, responseFrame } of exchanges) {
    const isKept = protocol === 'acp' ? method !== 'session/list' : INTRODUCTION.test(method) || !inOtherTurn(frame);
    ofExchanges.set(frame, isKept).set(responseFrame, isKept);
  }
  const agents = new Set(connections.filter(({ protocol }) => protocol === 'acp').map(({ id }) => id));
  return ({ number, connection, from }) => {
    const own = sessionOf(number);
    if (own !== undefined) return own === session;
    return ofExchanges.get(number) ?? ((agents.has(connection) && from !== 'stderr') || !inOtherTurn(number));
  };
}

/** Whether any of these turns was running at a frame. */
function coverOf(turns: Turn[]): (frame: number) => boolean {
  const ascending = (one: number, other: number): number => one - other;
  const starts = turns.map(({ frame }) => frame).sort(ascending);
  const ends = turns.flatMap(({ endFrame }) => endFrame ?? []).sort(ascending);
  return (frame) => countWhile(starts, (start) => start < frame) > countWhile(ends, (end) => end < frame);
}
