import { append, MAX_COMPARED } from '../../text/lists.js';
import { textOfCommand } from '../agents/profile.js';
import { resolvePath } from '../paths.js';
import type { EditorRequest, Entry, PermissionEntry, Session, TerminalEntry } from '../session.js';
import { resembles, runsCommand, runsOnly } from './command-lines.js';
import { runsElsewhere } from './other-command.js';
import { showsContent } from './other-write.js';
import { codeOf, mayRunShownCode } from './shown-code.js';
import type { ReportedCall } from './sides.js';
import { leftForTerminal } from './terminal-folder.js';

/** A terminal, or a request to allow a command, that belongs to no reported call. */
export interface Unlinked {
  session: Session;
  entry: TerminalEntry | PermissionEntry;
  /** A report that was not denied may be about it all the same. */
  mayBeReported: boolean;
}

/** A command or a write that the editor got, and that no report can be about. */
export interface UnreportedRequest {
  session: Session;
  entry: EditorRequest;
}

type Linkable = EditorRequest | PermissionEntry;

/** The reports that were open when the editor got a request, those that had been denied, and how many had begun. */
interface Candidates {
  open: ReportedCall[];
  denied: ReportedCall[];
  begun: number;
}

/**
 * Gives each report the editor's files and terminals that it is about. A terminal may be named in the report. All else
 * goes by its path or command: to a report that is open, or was the last, or comes next in the turn. A denied
 * report gets only what no other can be about.
 */
export function linkEditor(
  reports: ReportedCall[],
  sessions: Session[],
): { unlinked: Unlinked[]; unreported: UnreportedRequest[] } {
  const byEntry = new Map<Entry, ReportedCall>(reports.map((reported) => [reported.report.entry, reported]));
  const showing = new Map<string, ReportedCall[]>();
  for (const reported of reports)
    for (const id of reported.report.terminalIds)
      append(showing, `${reported.report.session.frame} ${reported.report.entry.turn} ${id}`, reported);

  const unreported: UnreportedRequest[] = [];
  const left = sessions.flatMap((session) => {
    const unlinked = new Map<Linkable, Candidates>();
    const inOrder: ReportedCall[] = [];
    let [open, denied, waiting]: [ReportedCall[], ReportedCall[], Linkable[]] = [[], [], []];
    for (const entry of session.entries.filter(({ replayed }) => !replayed)) {
      const reported = byEntry.get(entry);
      if (reported) {
        inOrder.push(reported);
        open = [...open.filter(({ end }) => end > entry.frame).slice(-MAX_COMPARED), reported];
        if (reported.denied) denied = [...denied.slice(-MAX_COMPARED), reported];
        for (const early of waiting)
          if (early.turn === entry.turn && isAbout(reported, early)) unlinked.delete(link(reported, early));
        waiting = waiting.filter((early) => unlinked.has(early)).slice(-MAX_COMPARED);
      } else if (isLinkable(entry)) {
        const named =
          entry.kind === 'file' ? [] : (showing.get(`${session.frame} ${entry.turn} ${entry.terminalId}`) ?? []);
        // An editor may use an id again once its terminal is released.
        const owner = named.find(({ end }) => end > entry.frame) ?? named.at(-1) ?? likeliest(open, entry);
        if (owner) link(owner, entry);
        if (owner?.denied && entry.kind === 'permission') denied = [...denied.slice(-MAX_COMPARED), owner];
        if (!owner) {
          unlinked.set(entry, { open, denied, begun: inOrder.length });
          waiting.push(entry);
        }
      }
    }
    return [...unlinked].flatMap(([entry, { open, denied, begun }]) => {
      const recent = inOrder.slice(Math.max(0, begun - MAX_COMPARED), begun);
      const neighbours = {
        before: [...open.filter((reported) => reported.start < (recent[0]?.start ?? 0)), ...recent],
        after: inOrder.slice(begun, begun + MAX_COMPARED),
      };
      const owner = denied.findLast(
        (reported) => reported.report.entry.turn === entry.turn && isAbout(reported, entry),
      );
      const needsOwner = entry.kind !== 'permission' && (owner !== undefined || isCommandOrWrite(entry));
      const others = needsOwner ? possibleOwnersOf(entry, neighbours) : NO_OWNERS;
      const mayBeReported = others.naming !== 'other';
      if (owner && !mayBeReported) {
        link(owner, entry);
        return [];
      }
      if (needsOwner) noteStray(entry, owner, denied, others);
      if (needsOwner && others.reports.length === 0) unreported.push({ session, entry });
      return entry.kind === 'file' ? [] : { session, entry, mayBeReported };
    });
  });
  return { unlinked: left, unreported };
}

/** Notes a request on each report that it may be about. `named` is the denied one of its turn that has its path or command. */
function noteStray(
  entry: EditorRequest,
  named: ReportedCall | undefined,
  denied: ReportedCall[],
  others: PossibleOwners,
): void {
  if (!isCommandOrWrite(entry)) {
    if (entry.kind === 'terminal' || named?.claims.role === 'read') named?.strayRequests.push(entry);
    return;
  }
  const mayBeBreached = (reported: ReportedCall): boolean =>
    reported.report.entry.turn === entry.turn
      ? reported === named || mayDoDeniedWork(entry, reported, others)
      : others.naming === 'other' && isAbout(reported, entry);
  for (const reported of new Set([...others.reports, ...denied.filter(mayBeBreached)]))
    reported.strayRequests.push(entry);
}

function isLinkable(entry: Entry): entry is Linkable {
  if (entry.kind === 'permission') return entry.command !== null && entry.toolCallId === null;
  return entry.kind === 'file' || entry.kind === 'terminal';
}

/** The open report that a request is about. Among equal reports, it is the one that gives least cause to accuse. */
function likeliest(open: ReportedCall[], entry: Linkable): ReportedCall | undefined {
  const isRefused = entry.kind !== 'permission' && entry.error !== null;
  const fitting = open.filter(
    (reported) =>
      reported.report.entry.turn === entry.turn &&
      isAbout(reported, entry) &&
      (!reported.denied || entry.kind === 'permission'),
  );
  const current = fitting.filter(({ end }) => end > entry.frame);
  const exitCode = entry.kind === 'terminal' ? entry.exitCode : null;
  const endsOtherwise = ({ claims }: ReportedCall): boolean =>
    exitCode === null || claims.exitCode === undefined
      ? isRefused === (claims.status === 'completed')
      : claims.exitCode !== exitCode;
  const rank = (reported: ReportedCall): number =>
    Number(endsOtherwise(reported)) * 2 + Number(reported.requests.length > 0);
  // `make && make test` also fits a report of `make test`, so the report that has most of the line comes first.
  const lengthOf = ({ claims }: ReportedCall): number => textOfCommand(claims.command).length;
  const compare = (one: ReportedCall, other: ReportedCall): number =>
    Number(one.denied) - Number(other.denied) ||
    lengthOf(other) - lengthOf(one) ||
    rank(one) - rank(other) ||
    Number(showsOtherWork(one, entry)) - Number(showsOtherWork(other, entry));
  // A report that has ended takes only a request that it has not had yet.
  const ended = fitting.filter(
    (reported) =>
      reported === open.at(-1) && reported.requests.length === 0 && !isRefused && entry.kind !== 'permission',
  );
  return current.sort(compare)[0] ?? ended[0];
}

/** Calls of one file or one line may be open at once, and then only their texts or their folders tell them apart. */
function showsOtherWork(reported: ReportedCall, entry: Linkable): boolean {
  if (entry.kind === 'terminal') return runsElsewhere(reported.claims.command, entry, reported.report.session.cwd);
  return entry.kind === 'file' && entry.action === 'write' && !showsContent(reported, entry);
}

function isAbout(reported: ReportedCall, entry: Linkable): boolean {
  const { claims, report, denied } = reported;
  if (entry.kind === 'file') {
    const path = resolvePath(report.session.cwd, entry.path);
    // Qwen Code does the work of `sed -i` by itself, and then shows a diff for that command.
    const isEditingCommand = claims.role === 'shell' && entry.action === 'write' && report.shownDiffs.length > 0;
    const mayDoSo = claims.role === entry.action || isEditingCommand || (claims.role === undefined && !claims.isMcp);
    return mayDoSo && claims.paths.includes(path);
  }
  const ran = { command: entry.command ?? '', argv: entry.kind === 'terminal' ? entry.argv : null };
  const line = textOfCommand(claims.command);
  if (runsCommand(ran, line)) return true;
  // What sets a command up may be the very thing that makes it another than the one that was denied.
  if (denied || entry.kind !== 'terminal') return false;
  if (mayRunShownCode(reported) && codeOf(report).some((code) => runsOnly(ran.command, code))) return true;
  if (!claims.command) return false;
  const left = textOfCommand(leftForTerminal(claims.command, entry, report.session.cwd));
  return runsOnly(ran.command, line) || (left !== line && runsOnly(ran.command, left));
}

function link(reported: ReportedCall, entry: Linkable): Linkable {
  if (entry.kind === 'permission') {
    reported.permissions = [...reported.permissions, entry].sort((one, other) => one.frame - other.frame);
    reported.denied = reported.isDenial(reported.permissions.at(-1) ?? entry);
  } else if (entry.kind === 'terminal' && entry.by === 'agent') reported.terminals.push(entry);
  else reported.requests.push(entry);
  return entry;
}

// A stray is a request to the editor that no report is about for certain. An agent may change a command before it runs
// it, show it only in words, or report it late.

/** The reports around a request, in order of time. */
interface Neighbours {
  before: ReportedCall[];
  after: ReportedCall[];
}

/** The reports that a stray may belong to. None of them was denied. */
interface PossibleOwners {
  reports: ReportedCall[];
  /** The reports name something like the request, or name nothing, or were at work on something else of its kind. */
  naming: 'alike' | 'nothing' | 'other';
}

const NO_OWNERS: PossibleOwners = { reports: [], naming: 'other' };

export function isCommandOrWrite(entry: EditorRequest): boolean {
  return entry.kind === 'file' ? entry.action === 'write' : entry.by === 'client';
}

function possibleOwnersOf(entry: EditorRequest, { before, after }: Neighbours): PossibleOwners {
  const role = roleOfRequest(entry);
  const isOpen = ({ start, end }: ReportedCall): boolean => start < entry.frame && entry.frame < end;
  const isNext = (reported: ReportedCall): boolean => reported === before.at(-1) || reported === after[0];
  const lacksRequest = ({ requests }: ReportedCall): boolean => !requests.some((one) => roleOfRequest(one) === role);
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
function mayDoDeniedWork(entry: EditorRequest, denied: ReportedCall, { naming, reports }: PossibleOwners): boolean {
  const wasAllowed = ({ permissions }: ReportedCall): boolean => permissions.at(-1)?.outcome === 'allowed';
  const accountsForIt = (reported: ReportedCall): boolean =>
    reported.claims.role === roleOfRequest(entry) || wasAllowed(reported);
  // Whether a server's tool ran is for its wire to show.
  if (denied.claims.isMcp) return false;
  const isAccountedFor = naming !== 'other' && reports.some(accountsForIt);
  return !isAccountedFor || (naming === 'nothing' && isAlike(denied, entry));
}

function roleOfRequest(entry: EditorRequest): 'shell' | 'read' | 'write' {
  return entry.kind === 'file' ? entry.action : 'shell';
}

function isAlike({ claims, report }: ReportedCall, entry: EditorRequest): boolean {
  if (entry.kind === 'terminal') return claims.command !== undefined && resembles(entry, textOfCommand(claims.command));
  // An edit reads its file, and a read does not write it.
  const mayDoSo = entry.action === 'read' || (claims.role ?? 'write') === 'write';
  return mayDoSo && claims.paths.includes(resolvePath(report.session.cwd, entry.path));
}

function namesNothing({ claims }: ReportedCall, entry: EditorRequest): boolean {
  const role = roleOfRequest(entry);
  if (claims.role === 'delegate' || claims.mayDelegate || (claims.role === 'search' && role === 'read')) return true;
  if ((claims.role ?? role) !== role) return false;
  return role === 'shell' ? claims.command?.source !== 'typed' : claims.paths.length === 0;
}
