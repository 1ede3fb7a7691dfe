import { textOfCommand } from '../agents/profile.js';
import { resolvePath } from '../paths.js';
import type { FileEntry, TerminalEntry } from '../session.js';
import { resembles } from './command-lines.js';
import type { ReportedCall } from './sides.js';

// A stray is a request to the editor that no report is about for certain. An agent may change a command before it runs
// it, show it only in words, or report it late.

export type EditorRequest = FileEntry | TerminalEntry;

/** The reports around a request, in order of time. */
interface Neighbours {
  before: ReportedCall[];
  after: ReportedCall[];
}

/** The reports that a stray may belong to. None of them was denied. */
export interface PossibleOwners {
  reports: ReportedCall[];
  /** They name something like it, or name nothing, or were at work on something else of its kind. */
  naming: 'alike' | 'nothing' | 'other';
}

export const NO_OWNERS: PossibleOwners = { reports: [], naming: 'other' };

export function isCommandOrWrite(entry: EditorRequest): boolean {
  return entry.kind === 'file' ? entry.action === 'write' : entry.by === 'client';
}

export function possibleOwnersOf(entry: EditorRequest, { before, after }: Neighbours): PossibleOwners {
  const role = roleOf(entry);
  const isOpen = ({ start, end }: ReportedCall): boolean => start < entry.frame && entry.frame < end;
  const isNext = (reported: ReportedCall): boolean => reported === before.at(-1) || reported === after[0];
  const lacksRequest = ({ requests }: ReportedCall): boolean => !requests.some((one) => roleOf(one) === role);
  const candidates = [...before, ...after].filter(
    (reported) =>
      !reported.denied && !reported.claims.isMcp && (reported.report.entry.turn === entry.turn || isOpen(reported)),
  );
  const alike = candidates.filter((reported) => isAlike(reported, entry));
  const vague = candidates.filter((reported) => namesNothing(reported, entry));
  const likeliestFirst: [PossibleOwners['naming'], ReportedCall[]][] = [
    ['alike', alike.filter(isOpen)],
    ['nothing', vague.filter(isOpen)],
    // A file may be written again just after its report has ended, as by a formatter.
    ['alike', alike.filter((reported) => isNext(reported) && (lacksRequest(reported) || role === 'write'))],
    [
      'nothing',
      vague.filter((reported) => isNext(reported) && lacksRequest(reported) && reported.claims.role === role),
    ],
    ['alike', alike.filter(lacksRequest)],
    ['other', candidates.filter((reported) => isOpen(reported) && reported.claims.role === role)],
  ];
  const [naming, reports] = likeliestFirst.find(([, found]) => found.length > 0) ?? ['other', []];
  return { naming, reports };
}

/** Any command or write can do what the user has just refused, unless a report of such work accounts for it. */
export function mayDoDeniedWork(
  entry: EditorRequest,
  denied: ReportedCall,
  { naming, reports }: PossibleOwners,
): boolean {
  const wasAllowed = ({ permissions }: ReportedCall): boolean => permissions.at(-1)?.outcome === 'allowed';
  const accountsForIt = (reported: ReportedCall): boolean =>
    reported.claims.role === roleOf(entry) || wasAllowed(reported);
  // Whether a server's tool ran is for its wire to show.
  if (denied.claims.isMcp) return false;
  const isAccountedFor = naming !== 'other' && reports.some(accountsForIt);
  return !isAccountedFor || (naming === 'nothing' && isAlike(denied, entry));
}

function roleOf(entry: EditorRequest): 'shell' | 'read' | 'write' {
  return entry.kind === 'file' ? entry.action : 'shell';
}

function isAlike({ claims, report }: ReportedCall, entry: EditorRequest): boolean {
  if (entry.kind === 'terminal') return claims.command !== undefined && resembles(entry, textOfCommand(claims.command));
  // An edit reads its file, and a read does not write it.
  const mayDoSo = entry.action === 'read' || (claims.role ?? 'write') === 'write';
  return mayDoSo && claims.paths.includes(resolvePath(report.session.cwd, entry.path));
}

function namesNothing({ claims }: ReportedCall, entry: EditorRequest): boolean {
  const role = roleOf(entry);
  if (claims.role === 'delegate' || claims.mayDelegate || (claims.role === 'search' && role === 'read')) return true;
  if ((claims.role ?? role) !== role) return false;
  return role === 'shell' ? claims.command?.source !== 'typed' : claims.paths.length === 0;
}
