import { textOfCommand } from '../agents/profile.js';
import { asObject, stringifyJson } from '../json.js';
import { MASK } from '../masks.js';
import { resolvePath } from '../paths.js';
import type { FileEntry, TerminalEntry } from '../session.js';
import type { Disagreement } from '../values.js';
import { type Denial, wasOnceAllowed } from './denials.js';
import { runsOnly } from './editor.js';
import type { Certainty } from './evidence.js';
import type { Said } from './sides.js';

/** What became of a call that no server got. The editor's answers outrank the report. */
export interface BuiltInOutcome {
  ran: Certainty;
  exitCode: number | undefined;
  /** Its command, or a write of one of its files, that the editor refused and never took. */
  refused: FileEntry | TerminalEntry | undefined;
  disagreements: Disagreement[];
}

export function outcomeOfBuiltIn(said: Said, denial: Denial | undefined): BuiltInOutcome {
  const { claims, requests, terminals, agent, report } = said;
  const terminal = requests.findLast((one): one is TerminalEntry => one.kind === 'terminal' && !one.error);
  const byEditor = terminal?.exitCode;
  const reported = claims.exitCode ?? (said.runsInBackground ? undefined : terminals.at(-1)?.exitCode) ?? undefined;
  const refusal = findRefusal(said);
  const refused = agent.profile.writesBesideEditor && refusal?.kind === 'file' ? undefined : refusal;
  const ran = hasRun(said, denial, refused, (byEditor ?? reported) !== undefined);

  const disagreements: Disagreement[] = [];
  const claimsSuccess =
    claims.status === 'completed' && !reported && !report.endedAfterCancel && !(denial && !denial.breach);
  if (refusal && claimsSuccess)
    disagreements.push({ path: 'status', reported: 'completed', wire: 'error', isUncertain: refusal !== refused });
  else if (claimsSuccess && requests.length === 0 && wasStrayRefused(said))
    disagreements.push({ path: 'status', reported: 'completed', wire: 'error', isUncertain: true });
  if (claimsSuccess) disagreements.push(...otherWorkOf(said).map((one) => ({ ...one, isUncertain: true })));
  const ending = byEditor || terminal?.signal;
  if (reported === 0 && ending) disagreements.push({ path: 'exitCode', reported, wire: ending });
  return { ran, exitCode: byEditor ?? (ran === 'ruled-out' ? undefined : reported), refused, disagreements };
}

/** Where the editor was asked for something else than the report says. An agent may rewrite a command or format a file. */
function otherWorkOf({ claims: { command, files }, requests, strayRequests, report }: Said): Disagreement[] {
  const terminals = requests.filter((one) => one.kind === 'terminal');
  const line = command?.source === 'typed' ? textOfCommand(command) : '';
  const ran = terminals.map((one) => one.command).join('\n');
  if (terminals.length === 1 && line !== '' && !runsOnly(ran, line))
    return [{ path: 'command', reported: line, wire: ran }];

  const isWrite = (one: FileEntry | TerminalEntry): one is FileEntry => one.kind === 'file' && one.action === 'write';
  const [write, stray] = [requests.findLast(isWrite), strayRequests.find(isWrite)];
  if (!write) return stray && files[0] ? [{ path: 'path', reported: files[0].path, wire: stray.path }] : [];
  const resolve = (path: unknown): string => resolvePath(report.session.cwd, String(path));
  const plain = (text: unknown): string => String(text ?? '').replace(/\s+/g, '');
  const { content, mode } = { ...asObject(report.updatedInput), ...asObject(report.entry.rawInput) };
  const isWhole = typeof content === 'string' && mode === undefined && files.length === 1;
  // A diff may show only the part of the file that changes.
  const parts = report.shownDiffs.filter(({ path }) => resolve(path) === resolve(write.path));
  const isShown = isWhole
    ? plain(write.content) === plain(content)
    : parts.every(({ newText }) => plain(write.content).includes(plain(newText)));
  return isShown || stringifyJson([content, parts, write.content]).includes(MASK)
    ? []
    : [{ path: 'content', reported: content, wire: write.content }];
}

/** A read that the editor refuses is no such thing: agents then read the file themselves, as they do with an image. */
function findRefusal({ requests, report }: Said): FileEntry | TerminalEntry | undefined {
  const targetOf = (request: FileEntry | TerminalEntry): string =>
    request.kind === 'file' ? resolvePath(report.session.cwd, request.path) : '';
  const taken = new Set(requests.filter(({ error }) => !error).map(targetOf));
  return requests.find(
    (one) => one.error && (one.kind === 'terminal' || one.action === 'write') && !taken.has(targetOf(one)),
  );
}

/** A signal ended its command. One in the background is ended so as a matter of course. */
export function wasKilled({ requests, terminals, report, runsInBackground }: Said): boolean {
  const last = [...terminals, ...requests].findLast((one): one is TerminalEntry => one.kind === 'terminal');
  return !runsInBackground && Boolean(last?.signal ?? report.streamed.signal);
}

function wasStrayRefused({ strayRequests }: Said): boolean {
  return strayRequests.length > 0 && strayRequests.every(({ error }) => error);
}

function hasRun(said: Said, denial: Denial | undefined, refused: object | undefined, hasExited: boolean): Certainty {
  const { claims, report, agent, requests, cancelled } = said;
  if (refused && claims.files.length <= 1) return 'ruled-out';
  if (denial?.breach) return denial.breach.doubt ? 'possible' : 'certain';
  if (denial) return said.isDenialGuessed || wasOnceAllowed(said) ? 'possible' : 'ruled-out';
  if (agent.profile.wasBlocked(report)) return 'ruled-out';
  const hasTerminal = requests.some((one) => one.kind === 'terminal' && one.terminalId !== null);
  if (requests.length === 0 && wasStrayRefused(said)) return 'possible';
  // A command that is completed has run, even if its result says that it failed.
  const status = claims.role === 'shell' ? report.entry.status : claims.status;
  if (status === 'completed' || hasExited || hasTerminal) return 'certain';
  // An edit of one file fails as a whole. Anything else may have done some of its work.
  const isAtomic = (claims.role === 'read' || claims.role === 'write') && claims.files.length <= 1;
  return claims.status === 'failed' && isAtomic && !cancelled ? 'ruled-out' : 'possible';
}
