import { MAX_COMPARED } from '../../text/lists.js';
import { isDenial } from '../acp/reports.js';
import type { Certainty } from '../call.js';
import type { PermissionEntry, Session, TerminalEntry } from '../session.js';
import { runsCommand } from './command-lines.js';
import { answerFrameOf, type Breach, type Denial } from './denials.js';
import type { Unlinked } from './editor.js';

/** A command that no reported call is about: a terminal, or only a request to allow it. */
export interface LoneCommand {
  session: Session;
  entry: TerminalEntry | PermissionEntry;
  ran: Certainty;
  denial: Denial | undefined;
}

export function loneCommandsOf(unlinked: Unlinked[]): LoneCommand[] {
  const answered = new Set<Unlinked>();
  const terminals = unlinked.flatMap(({ session, entry, mayBeReported }, index): LoneCommand[] => {
    if (entry.kind !== 'terminal') return [];
    // A terminal may be announced before the request that names it.
    const near = unlinked.slice(Math.max(0, index - MAX_COMPARED), index + MAX_COMPARED);
    const asked = near.findLast((one) => one.session === session && !answered.has(one) && isAskedBy(entry, one.entry));
    if (asked) answered.add(asked);
    const permission = asked?.entry.kind === 'permission' ? asked.entry : undefined;
    const denial = isRefused(session, permission) ? denialOfTerminal(entry, permission, mayBeReported) : undefined;
    return [{ session, entry, ran: hasTerminalRun(entry, denial), denial }];
  });
  const onlyAsked = unlinked.flatMap((one): LoneCommand[] =>
    one.entry.kind === 'permission' && !answered.has(one) && !isRefused(one.session, one.entry)
      ? [{ session: one.session, entry: one.entry, ran: 'possible', denial: undefined }]
      : [],
  );
  return [...terminals, ...onlyAsked];
}

function isAskedBy(terminal: TerminalEntry, asked: Unlinked['entry']): boolean {
  if (asked.kind !== 'permission' || asked.turn !== terminal.turn) return false;
  if (asked.terminalId !== null) return asked.terminalId === terminal.terminalId;
  return asked.frame < terminal.frame && runsCommand(terminal, asked.command ?? '');
}

function isRefused({ turns }: Session, asked: PermissionEntry | undefined): asked is PermissionEntry {
  return asked !== undefined && isDenial(asked, turns[(asked.turn ?? 0) - 1]);
}

function denialOfTerminal(
  { by, frame, exitCode, signal, output }: TerminalEntry,
  asked: PermissionEntry,
  mayBeReported: boolean,
): Denial {
  let breach: Breach | undefined;
  if (by === 'client')
    breach = { sign: 'asked', frame, doubt: mayBeReported ? 'the request may be of another call' : undefined };
  else if (exitCode !== null) breach = { sign: 'exited', frame };
  else if (signal !== null || output !== '')
    breach = { sign: 'printed', frame, doubt: 'its terminal may show only the refusal' };
  return { frame: answerFrameOf(asked), breach };
}

function hasTerminalRun(
  { by, error, terminalId, exitCode, signal, output }: TerminalEntry,
  denial: Denial | undefined,
): Certainty {
  if (error || (denial && !denial.breach)) return 'ruled-out';
  if (denial?.breach?.doubt) return 'possible';
  const isShown = by === 'client' ? terminalId !== null : exitCode !== null || signal !== null || output !== '';
  return isShown ? 'certain' : 'possible';
}
