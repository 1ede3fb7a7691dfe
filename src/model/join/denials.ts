import { hasPrinted } from '../agents/signs.js';
import type { PermissionEntry } from '../session.js';
import type { Said, Sent } from './sides.js';

/** The user's refusal of a call or a command, and any sign that it went ahead all the same. */
export interface Denial {
  /** The frame of the answer. */
  frame: number;
  breach: Breach | undefined;
}

export interface Breach {
  /** It was sent to its server, asked of the editor, given an exit code or output, or only shown as done. */
  sign: 'sent' | 'asked' | 'exited' | 'printed' | 'completed';
  frame: number;
  /** Why the sign may mislead. */
  doubt?: string | undefined;
}

/** A call that was under way before anyone asked was not sent in spite of the answer. */
export function denialBefore(said: Said, sent: Sent | undefined): PermissionEntry | undefined {
  const last = lastAsked(said, sent);
  return last && said.isDenial(last) ? last : undefined;
}

export function denialOf(said: Said): Denial | undefined {
  const { sent, report } = said;
  const last = lastAsked(said, sent);
  if (!last) return sent && deniedAfterwards(said, sent);
  const frame = last.endFrame ?? last.frame;
  if (said.isDenial(last)) return { frame, breach: breachOf(said, frame) };
  // The editor had not cancelled the turn by then, so the agent may have called it cancelled to pass over a dismissal.
  const mayBeDismissed = last.outcome === 'cancelled' && !last.withdrawn && !report.endedAfterCancel;
  const breach = mayBeDismissed && (!sent || sent.start > frame) ? breachOf(said, frame) : undefined;
  if (!breach || breach.sign === 'completed') return undefined;
  return { frame, breach: { ...breach, doubt: 'its turn may have been cancelled by then' } };
}

/** A question while a call is open may be the server's own. One that comes after its result may have come too late. */
function deniedAfterwards({ permissions, isDenial }: Said, sent: Sent): Denial | undefined {
  const [asked] = permissions;
  if (!asked || !permissions.every(isDenial) || asked.frame < sent.end || sent.wire.status !== 'success')
    return undefined;
  const doubt = 'the user was asked only after it had run';
  return { frame: asked.endFrame ?? asked.frame, breach: { sign: 'sent', frame: sent.start, doubt } };
}

function lastAsked({ permissions }: Said, sent: Sent | undefined): PermissionEntry | undefined {
  return permissions.findLast(({ frame }) => !sent || frame < sent.start);
}

function breachOf(said: Said, denial: number): Breach | undefined {
  const { sent, claims, report, permissions, agent, requests, terminals } = said;
  const guess = said.isDenialGuessed ? 'the request that was denied may have been about another call' : undefined;
  if (sent) return { sign: 'sent', frame: sent.start, doubt: guess };
  const request = requests.find((one) => one.frame > denial && (one.kind === 'terminal' || one.action === 'write'));
  if (request) return { sign: 'asked', frame: request.frame, doubt: guess };

  const frame = report.endFrame ?? report.entry.frames.at(-1) ?? denial;
  // As when a command has run in a sandbox, and the agent asks to run it again outside.
  const partly = permissions.some(({ outcome }) => outcome === 'allowed')
    ? 'an earlier request for it was allowed'
    : undefined;
  const doubt = guess ?? partly;
  if (terminals.some(({ exitCode }) => exitCode !== null)) return { sign: 'exited', frame, doubt };
  if (claims.exitCode !== undefined && claims.exitCode >= 0) {
    const mayBeMadeUp = claims.exitCode > 0 && claims.status !== 'completed';
    return {
      sign: 'exited',
      frame,
      doubt: doubt ?? (mayBeMadeUp ? 'an agent may give that code to a refusal' : undefined),
    };
  }
  const { closesRefusedCallAs } = agent.profile;
  const isCompleted = claims.status === 'completed';
  if (isCompleted && closesRefusedCallAs === 'failed') return { sign: 'completed', frame, doubt };
  const stray = said.strayRequests.find((one) => one.frame > denial);
  if (stray) return { sign: 'asked', frame: stray.frame, doubt: 'the request may be about something else' };
  if (hasPrinted(report) && !agent.profile.wasBlocked(report))
    return { sign: 'printed', frame, doubt: doubt ?? 'that may be only the refusal' };
  if (!isCompleted || closesRefusedCallAs) return undefined;
  return { sign: 'completed', frame, doubt: doubt ?? 'some agents close a refused call so without running it' };
}
