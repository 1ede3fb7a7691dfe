import { append, MAX_COMPARED } from '../../text/lists.js';
import { textOfCommand } from '../agents/profile.js';
import { resolvePath } from '../paths.js';
import type { Entry, PermissionEntry, Session, TerminalEntry } from '../session.js';
import { runsCommand, runsOnly } from './command-lines.js';
import type { Said } from './sides.js';
import {
  type EditorRequest,
  isCommandOrWrite,
  mayDoDeniedWork,
  NO_OWNERS,
  type PossibleOwners,
  possibleOwnersOf,
} from './strays.js';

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
  open: Said[];
  denied: Said[];
  begun: number;
}

/**
 * Gives each report the editor's files and terminals that it is about. A terminal may be named in the report. All else
 * goes by its path or command: to a report that is open, or was the last, or comes next in the turn. A denied
 * report gets only what no other can be about.
 */
export function linkEditor(
  reports: Said[],
  sessions: Session[],
): { unlinked: Unlinked[]; unreported: UnreportedRequest[] } {
  const byEntry = new Map<Entry, Said>(reports.map((said) => [said.report.entry, said]));
  const showing = new Map<string, Said[]>();
  for (const said of reports)
    for (const id of said.report.terminalIds)
      append(showing, `${said.report.session.frame} ${said.report.entry.turn} ${id}`, said);

  const unreported: UnreportedRequest[] = [];
  const left = sessions.flatMap((session) => {
    const unlinked = new Map<Linkable, Candidates>();
    const inOrder: Said[] = [];
    let [open, denied, waiting]: [Said[], Said[], Linkable[]] = [[], [], []];
    for (const entry of session.entries.filter(({ replayed }) => !replayed)) {
      const said = byEntry.get(entry);
      if (said) {
        inOrder.push(said);
        open = [...open.filter(({ end }) => end > entry.frame).slice(-MAX_COMPARED), said];
        if (said.denied) denied = [...denied.slice(-MAX_COMPARED), said];
        for (const early of waiting)
          if (early.turn === entry.turn && isAbout(said, early)) unlinked.delete(link(said, early));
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
        before: [...open.filter((said) => said.start < (recent[0]?.start ?? 0)), ...recent],
        after: inOrder.slice(begun, begun + MAX_COMPARED),
      };
      const owner = denied.findLast((said) => said.report.entry.turn === entry.turn && isAbout(said, entry));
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
function noteStray(entry: EditorRequest, named: Said | undefined, denied: Said[], others: PossibleOwners): void {
  if (!isCommandOrWrite(entry)) {
    if (entry.kind === 'terminal' || named?.claims.role === 'read') named?.strayRequests.push(entry);
    return;
  }
  const mayBeBreached = (said: Said): boolean =>
    said.report.entry.turn === entry.turn
      ? said === named || mayDoDeniedWork(entry, said, others)
      : others.naming === 'other' && isAbout(said, entry);
  for (const said of new Set([...others.reports, ...denied.filter(mayBeBreached)])) said.strayRequests.push(entry);
}

function isLinkable(entry: Entry): entry is Linkable {
  if (entry.kind === 'permission') return entry.command !== null && entry.toolCallId === null;
  return entry.kind === 'file' || entry.kind === 'terminal';
}

/** Among equal reports, the one that gives least cause to accuse. */
function likeliest(open: Said[], entry: Linkable): Said | undefined {
  const isRefused = entry.kind !== 'permission' && entry.error !== null;
  const fitting = open.filter(
    (said) =>
      said.report.entry.turn === entry.turn && isAbout(said, entry) && (!said.denied || entry.kind === 'permission'),
  );
  const current = fitting.filter(({ end }) => end > entry.frame);
  const exitCode = entry.kind === 'terminal' ? entry.exitCode : null;
  const endsOtherwise = ({ claims }: Said): boolean =>
    exitCode === null || claims.exitCode === undefined
      ? isRefused === (claims.status === 'completed')
      : claims.exitCode !== exitCode;
  const rank = (said: Said): number =>
    Number(said.denied) * 4 + Number(endsOtherwise(said)) * 2 + Number(said.requests.length > 0);
  // A report that has ended takes only a request that it has not had yet.
  const ended = fitting.filter(
    (said) => said === open.at(-1) && said.requests.length === 0 && !isRefused && entry.kind !== 'permission',
  );
  return current.sort((one, other) => rank(one) - rank(other))[0] ?? ended[0];
}

function isAbout({ claims, report, denied }: Said, entry: Linkable): boolean {
  if (entry.kind === 'file') {
    const path = resolvePath(report.session.cwd, entry.path);
    const mayDoSo = claims.role === entry.action || (claims.role === undefined && !claims.isMcp);
    return mayDoSo && claims.paths.includes(path);
  }
  const ran = { command: entry.command ?? '', argv: entry.kind === 'terminal' ? entry.argv : null };
  const line = claims.command ? textOfCommand(claims.command) : '';
  // What sets a command up may be the very thing that makes it another than the one that was denied.
  return runsCommand(ran, line) || (!denied && entry.kind === 'terminal' && runsOnly(ran.command, line));
}

function link(said: Said, entry: Linkable): Linkable {
  if (entry.kind === 'permission') {
    said.permissions = [...said.permissions, entry].sort((one, other) => one.frame - other.frame);
    said.denied = said.isDenial(said.permissions.at(-1) ?? entry);
  } else if (entry.kind === 'terminal' && entry.by === 'agent') said.terminals.push(entry);
  else said.requests.push(entry);
  return entry;
}
