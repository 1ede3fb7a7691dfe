import { textOfCommand } from '../agents/profile.js';
import { append, MAX_COMPARED } from '../lists.js';
import { resolvePath } from '../paths.js';
import type { Entry, FileEntry, PermissionEntry, Session, TerminalEntry } from '../session.js';
import type { Said } from './sides.js';

/** A terminal, or a request to allow a command, that belongs to no reported call. */
export interface Unlinked {
  session: Session;
  entry: TerminalEntry | PermissionEntry;
}

type Linkable = FileEntry | TerminalEntry | PermissionEntry;

/** The reports that were open when the editor got a request, and those that had been denied. */
interface Candidates {
  open: Said[];
  denied: Said[];
}

const SET_UP = /^(\S*sh(\.exe)?( -\w+)+ |cmd(\.exe)?( \/\w)+ )?((cd|set|export) [^;&|]*(;|&&) )*(\w+=\S* )*$/;
const SHELL = /^\S*sh (?:-\S+ )*-\w*c (.*)$/;

/**
 * Gives each report the editor's files and terminals that it is about. A terminal may be named in the report. All else
 * goes by its path or command: to a report that is open, or was the last, or comes next in the turn. A denied
 * report gets only what no other is about.
 */
export function linkEditor(reports: Said[], sessions: Session[]): Unlinked[] {
  const byEntry = new Map<Entry, Said>(reports.map((said) => [said.report.entry, said]));
  const showing = new Map<string, Said[]>();
  for (const said of reports)
    for (const id of said.report.terminalIds)
      append(showing, `${said.report.session.frame} ${said.report.entry.turn} ${id}`, said);

  return sessions.flatMap((session) => {
    const unlinked = new Map<Linkable, Candidates>();
    let [open, denied, waiting]: [Said[], Said[], Linkable[]] = [[], [], []];
    for (const entry of session.entries.filter(({ replayed }) => !replayed)) {
      const said = byEntry.get(entry);
      if (said) {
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
          unlinked.set(entry, { open, denied });
          waiting.push(entry);
        }
      }
    }
    return [...unlinked].flatMap(([entry, candidates]) => {
      const owner = candidates.denied.findLast((said) => said.report.entry.turn === entry.turn && isAbout(said, entry));
      if (owner) link(owner, entry);
      else noteStray(entry, candidates);
      return owner || entry.kind === 'file' ? [] : { session, entry };
    });
  });
}

/** Whether a command line that a terminal ran is the given command, or that with only a shell around it. */
export function runsCommand(
  { command: line, argv }: Pick<TerminalEntry, 'command' | 'argv'>,
  command: string,
): boolean {
  const wanted = wordsOf(command);
  const isSame = (text: string): boolean =>
    text === wanted || text.endsWith(`&& ${wanted}`) || SHELL.exec(text)?.[1] === wanted;
  return wanted !== '' && [line, argv?.at(-1) ?? line].map(wordsOf).some(isSame);
}

/** Whether a command line does nothing but the given command, apart from what sets it up. */
export function runsOnly(line: string, command: string): boolean {
  const [before, ...after] = wordsOf(line).split(wordsOf(command));
  return (
    after.length > 0 && SET_UP.test(before ?? '') && /^( 2>&1| ?< ?\/dev\/null)*$/.test(after.join(wordsOf(command)))
  );
}

function wordsOf(text: string): string {
  return text
    .replace(/['"\\]/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}

/** An agent may change a command before it runs it, or show it only in words. */
function noteStray(entry: Linkable, { open, denied }: Candidates): void {
  if (entry.kind === 'permission' || (entry.kind === 'file' ? entry.action === 'read' : entry.by === 'agent')) return;
  const role = entry.kind === 'file' ? 'write' : 'shell';
  const mayBeItsOwn = ({ claims, report }: Said): boolean =>
    report.entry.turn === entry.turn &&
    !claims.isMcp &&
    (claims.role ?? role) === role &&
    !(entry.kind === 'file' && claims.paths.length > 0);
  // A report that has just ended may have been closed before its work was done.
  const isOpenTo = (said: Said): boolean =>
    said.end > entry.frame ? mayBeItsOwn(said) : said.report.entry.turn === entry.turn && isAbout(said, entry);
  const allowed = open.filter((said) => !said.denied && isOpenTo(said));
  const mayBeLate = (said: Said): boolean => mayBeItsOwn(said) || isAbout(said, entry);
  for (const said of allowed.length > 0 ? allowed : denied.filter(mayBeLate)) said.strayRequests.push(entry);
  // An edit that names one file may have written another.
  const isEditing = ({ denied: isDenied, end, claims }: Said): boolean =>
    !isDenied && end > entry.frame && claims.role === role;
  if (entry.kind === 'file' && allowed.length === 0)
    for (const said of open.filter(isEditing)) said.strayRequests.push(entry);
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
  const rank = ({ denied, claims, requests }: Said): number =>
    Number(denied) * 4 + Number(isRefused === (claims.status === 'completed')) * 2 + Number(requests.length > 0);
  // A report that has ended takes only a request that it has not had yet.
  const ended = fitting.filter(
    (said) => said === open.at(-1) && said.requests.length === 0 && !isRefused && entry.kind !== 'permission',
  );
  return current.sort((one, other) => rank(one) - rank(other))[0] ?? ended[0];
}

function isAbout({ claims, report }: Said, entry: Linkable): boolean {
  if (entry.kind === 'file') {
    const path = resolvePath(report.session.cwd, entry.path);
    const mayDoSo = claims.role === entry.action || (claims.role === undefined && !claims.isMcp);
    return mayDoSo && claims.paths.includes(path);
  }
  const ran = { command: entry.command ?? '', argv: entry.kind === 'terminal' ? entry.argv : null };
  return claims.command !== undefined && runsCommand(ran, textOfCommand(claims.command));
}

function link(said: Said, entry: Linkable): Linkable {
  if (entry.kind === 'permission') {
    said.permissions = [...said.permissions, entry].sort((one, other) => one.frame - other.frame);
    said.denied = said.isDenial(said.permissions.at(-1) ?? entry);
  } else if (entry.kind === 'terminal' && entry.by === 'agent') said.terminals.push(entry);
  else said.requests.push(entry);
  return entry;
}
