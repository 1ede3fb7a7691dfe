import { frameOf } from '../../model/call.js';
import { diskOfSession } from '../../model/disk/one-session.js';
import { noteIn } from '../../model/notes.js';
import { type CallEvidence, foldRun, type RunModel } from '../../model/run.js';
import type { Turn } from '../../model/session.js';
import {
  type Connection,
  type Frame,
  lossOfSessionExport,
  type Observation,
  type RunSummary,
} from '../../protocol/frame.js';
import { sessionsWithin } from '../../query/call-turns.js';
import type { RunView } from '../../query/run-view.js';
import { CannotTellError, TapsError } from '../../text/errors.js';
import { countWhile } from '../../text/lists.js';
import { withMaskedProtocol } from './masked-protocol.js';
import type { ExportOptions } from './options.js';

/** What a server says of itself is the same for every session, and calls are joined by it. */
const INTRODUCTION = /^(initialize|server\/discover|.*\/list)$/;

/** A run as it leaves the database, for as long as the view's reader is open. */
export interface ExportedRun extends Pick<RunSummary, 'name' | 'startedAt' | 'connections'> {
  /** The frames, in order of time. They keep their numbers, so those of one session have gaps. */
  frames(): Iterable<Frame>;
  observations(): Iterable<Observation>;
}

/** Selects and masks what every format exports. `keepsSettings` leaves `--no-mask` settings that are no credentials. */
export function exportedRun(
  view: RunView,
  { session, mask = true, redact = [], onMask }: ExportOptions,
  keepsSettings = false,
): ExportedRun {
  if (view.backlogs.length > 0) throw new CannotTellError(`The export would lack frames: ${view.backlogs.join('; ')}`);
  if (!mask && redact.length > 0) throw new TapsError('USAGE', 'An export that is not masked cannot be redacted.');
  const { name, startedAt } = view.row;
  const whole = { connections: view.connections, frames: () => view.frames(), observations: () => view.observations() };
  const { connections, frames, observations } = session === undefined ? whole : oneSession(view, session);
  if (!mask) return { name, startedAt, connections, frames, observations };

  // A secret that only another session names may still be used in this one.
  const secrets = view.allSecrets(redact);
  secrets.masker.keepsSettings = keepsSettings;
  const obscured = withMaskedProtocol(redact.length > 0 ? secrets.maskFrames(frames) : []);
  secrets.masker.onMask = ({ kind }, text) => onMask?.({ kind, mask: text });
  return {
    name: secrets.masker.text(name),
    startedAt,
    connections: connections
      .map((one) => secrets.maskConnection(one))
      .map((one) => (obscured.has(one.id) ? withLoss(one, 'a redaction covers a word of the protocol') : one)),
    frames: () => secrets.maskFrames(frames),
    *observations() {
      for (const observation of observations()) yield { ...observation, line: secrets.masker.line(observation.line) };
    },
  };
}

function withLoss(connection: Connection, loss: string): Connection {
  return { ...connection, complete: false, loss: connection.loss ?? loss };
}

/** The part of a run that an export of one session holds. */
function oneSession(view: RunView, session: string): Omit<ExportedRun, 'name' | 'startedAt'> {
  const model = view.model(session);
  const isKept = selectorOfSession(view, model, session);
  function* frames(): Generator<Frame> {
    for (const frame of view.frames()) if (isKept(frame)) yield frame;
  }
  const shortened = new Set<string>();
  for (const frame of view.frames()) if (!isKept(frame)) shortened.add(frame.connection);

  const isWhole = hasSameVerdicts(model, foldRun(view.connections, frames(), view.asOf), session);
  const loss = isWhole
    ? lossOfSessionExport(session)
    : `only session ${session} was exported, without calls that may be its own`;
  const connections = view.connections.map((connection) =>
    shortened.has(connection.id) ? withLoss(connection, loss) : connection,
  );
  const ofHarness = [...view.observations()].filter((one) => one.from !== 'disk' && noteIn(one).session === session);
  return { connections, frames, observations: () => [...diskOfSession(model, session), ...ofHarness] };
}

/** What is left out may be the very reason for a doubt. Then the copy must neither accuse nor acquit. */
function hasSameVerdicts(whole: RunModel, part: RunModel, session: string): boolean {
  const byFrame = new Map(whole.calls.map((evidence) => [frameOf(evidence.call), evidence]));
  const kept = new Set(part.calls.map(({ call }) => frameOf(call)));
  const isSame = ({ call, open }: CallEvidence): boolean => {
    const original = byFrame.get(frameOf(call));
    return open !== undefined || (original?.call.verdict === call.verdict && !original.open);
  };
  const mayBeOwn = ({ call }: CallEvidence): boolean => (call.session ?? session) === session;
  return (
    part.calls.every(isSame) && whole.calls.every((one) => !one.open || !mayBeOwn(one) || kept.has(frameOf(one.call)))
  );
}

/** Selects the frames that may go into an export of one session: its own, and those that cannot be about another. */
function selectorOfSession(view: RunView, model: RunModel, session: string): (frame: Frame) => boolean {
  const sessionOf = view.frameSessions(model);
  const ownSessions = new Set(sessionsWithin(model.sessions, session).map(({ id }) => id));
  // A check of the session names these too, since no session can be ruled out for them.
  const unplaced = new Set(
    model.calls.flatMap(({ call, frames }) => (call.session === null && call.verdict === 'unreported' ? frames : [])),
  );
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
    if (own !== undefined) return own === null ? unplaced.has(number) : ownSessions.has(own);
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
