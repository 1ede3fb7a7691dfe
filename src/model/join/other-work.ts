import { asObject, type JsonObject, spell } from '../../text/json.js';
import { lastWhile } from '../../text/lists.js';
import { looseContentOf, replacementsIn } from '../agents/edit-input.js';
import { textOfCommand } from '../agents/profile.js';
import { compareMasked, hasMask } from '../masks.js';
import { resolvePath } from '../paths.js';
import type { FileEntry, TerminalEntry } from '../session.js';
import { type Disagreement, disagreementsOf } from '../values.js';
import { differencesFrom, sharesKeys } from './arguments.js';
import { commandsWithin, coreOf, folderEnteredBefore, losesQuotes, runExactly, runsOnly } from './command-lines.js';
import type { ReportedCall } from './sides.js';

/** Where the editor got other work than the report says. An honest agent may rewrite a command or format a file. */
export function otherWorkOf(reported: ReportedCall, mayHaveStopped: boolean): Disagreement | undefined {
  const { claims, requests, strayRequests, report } = reported;
  const all = [...requests, ...strayRequests].sort((one, other) => one.frame - other.frame);
  const ran = all.flatMap((one) => (one.kind === 'terminal' ? one.command : []));
  const line = claims.command?.source === 'typed' ? textOfCommand(claims.command) : '';
  const isPart = (one: string): boolean => commandsWithin(line).includes(coreOf(one));
  const isSplit = all.some((one) => one.kind === 'terminal' && losesQuotes(one, line));
  if (isSplit || (line !== '' && !runExactly(ran, line) && !(mayHaveStopped && ran.every(isPart))))
    return { path: 'command', reported: line, wire: ran.join('\n') };
  const elsewhere = all.find((one): one is TerminalEntry => one.kind === 'terminal' && runsElsewhere(reported, one));
  if (elsewhere) return { path: 'folder', reported: claims.command?.folder, wire: elsewhere.cwd };

  const writes = all.filter((one): one is FileEntry => one.kind === 'file' && one.action === 'write' && !one.error);
  const lastWrites = new Map(writes.map((write) => [resolvePath(report.session.cwd, write.path), write]));
  const named = new Set(claims.paths);
  for (const [path, write] of named.size > 0 ? lastWrites : []) {
    if (!named.has(path)) return { path: 'path', reported: claims.paths[0], wire: write.path };
    if (!showsContent(reported, write) || changesMore(reported, write) || keepsDeleted(reported, write))
      return { path: 'content', reported: undefined, wire: write.content };
  }
  return undefined;
}

/** Whether a terminal is in another folder than its report names, also after any `cd` that the agent put before the line. */
function runsElsewhere({ claims: { command }, report: { session } }: ReportedCall, terminal: TerminalEntry): boolean {
  // Only a shell knows what a variable or `~` stands for.
  if (!command?.folder || /^~|[$%]/.test(command.folder) || hasMask(command.folder)) return false;
  const named = resolvePath(session.cwd, command.folder);
  const start = resolvePath(session.cwd, terminal.cwd ?? '.');
  const entered = folderEnteredBefore(terminal.command, textOfCommand(command));
  if (entered === undefined) return start !== named;
  return entered !== command.folder.replaceAll('\\', '') && resolvePath(start, entered) !== named;
}

/** ACP v1 cannot delete a file, so an agent may empty it instead. A text is other work. */
function keepsDeleted({ claims, report }: ReportedCall, write: FileEntry): boolean {
  const showsText = report.shownDiffs.some(({ newText }) => plain(newText) !== '');
  const hasOnlyPath = Object.keys(asObject(report.entry.rawInput)).length <= 1;
  return claims.kind === 'delete' && hasOnlyPath && !showsText && plain(write.content) !== '';
}

/** Whether a write is not what the report's diffs make of the text that the call had read from the editor. */
function changesMore({ report: { session, shownDiffs }, start }: ReportedCall, write: FileEntry): boolean {
  const isOfFile = (path: unknown): boolean =>
    resolvePath(session.cwd, spell(path)) === resolvePath(session.cwd, write.path);
  const diffs = shownDiffs.filter(({ path }) => isOfFile(path));
  const during = lastWhile(session.entries, ({ frame }) => frame < write.frame).filter(({ frame }) => frame > start);
  const bases = during.flatMap((one) =>
    one.kind === 'file' && one.action === 'read' && isOfFile(one.path) ? plain(one.content) : [],
  );
  const written = plain(write.content);
  const texts = diffs.map(({ oldText, newText }) => [plain(oldText), plain(newText)] as const);
  const fitting = bases.filter((base) => !hasMask(base) && texts.every(([old]) => old !== '' && base.includes(old)));
  const gives = (base: string, how: 'replace' | 'replaceAll'): boolean =>
    texts.reduce((text, [old, next]) => text[how](old, () => next), base) === written;
  if (diffs.length === 0 || fitting.length === 0 || hasMask(written)) return false;
  return !fitting.some((base) => gives(base, 'replace') || gives(base, 'replaceAll'));
}

function plain(text: unknown): string {
  return spell(text ?? '').replace(/\s+/g, '');
}

export function showsContent({ claims: { files }, report }: ReportedCall, write: FileEntry): boolean {
  const resolve = (path: unknown): string => resolvePath(report.session.cwd, spell(path));
  const input = { ...asObject(report.updatedInput), ...asObject(report.entry.rawInput) };
  const { content, mode } = input;
  const isWhole = typeof content === 'string' && mode === undefined && files.length === 1;
  // A diff may show only the part of the file that changes.
  const parts = report.shownDiffs.filter(({ path }) => resolve(path) === resolve(write.path));
  const newTexts = parts.length === 0 ? replacementsIn(input).map(({ after }) => after) : [];
  const piece = files.length === 1 ? looseContentOf(input, newTexts) : undefined;
  const written = plain(write.content);
  if (isWhole && compareMasked(written, plain(content)) === 'different') return false;
  // The two sides may be masked differently, but a mask hides only its own line.
  const masked = (write.content ?? '').split('\n').filter(hasMask).map(plain);
  const mayBeWritten = (line: string): boolean =>
    written.includes(line) || hasMask(line) || masked.some((one) => compareMasked(one, line) !== 'different');
  const isShown = (text: string): boolean =>
    written.includes(plain(text)) ||
    ((masked.length > 0 || hasMask(text)) && text.split('\n').map(plain).every(mayBeWritten));
  const texts = isWhole ? [content] : [piece, ...parts.map(({ newText }) => newText)];
  // What an edit leaves of a text is also in a file that still has all of it.
  const isLeftWhole = ({ oldText, newText }: JsonObject): boolean =>
    plain(oldText) !== plain(newText) &&
    plain(oldText).includes(plain(newText)) &&
    Boolean(oldText && write.content?.includes(spell(oldText)));
  return texts.every((text) => isShown(spell(text ?? ''))) && !parts.some(isLeftWhole);
}

/** How a call differs from the one that the user was asked about. An editor may let the user change it. */
export function changeSinceAsked(reported: ReportedCall): string | undefined {
  if (reported.report.permissions.length === 0) return undefined;
  if (hasOtherInput(reported) || sendsOtherInput(reported))
    return 'its arguments are not those that the user was asked about';
  if (writesOtherDiff(reported)) return 'it wrote another text than the user was asked about';
  return showsOtherFile(reported) ? 'it shows a file that the user was not asked about' : undefined;
}

function hasOtherInput({ report, claims, agent }: ReportedCall): boolean {
  const { askedInput, entry } = report;
  if (askedInput === entry.rawInput) return false;
  const asked = agent.profile.commandOf({ ...report, entry: { ...entry, rawInput: askedInput } });
  if (asked?.source === 'typed' && claims.command?.source === 'typed') {
    const [before, after] = [textOfCommand(asked), textOfCommand(claims.command)];
    return !runsOnly(before, after) && !runsOnly(after, before);
  }
  const differences = disagreementsOf('', asObject(askedInput), asObject(entry.rawInput), {});
  return differences.some(({ reported, wire }) => reported !== undefined && wire !== undefined);
}

/** A question may show only some arguments, but an input that an update had given too is the whole of them. */
function sendsOtherInput({ report: { askedInput, inputs, entry }, wire }: ReportedCall): boolean {
  const asked = asObject(askedInput);
  const wasReplaced = spell(asked) !== spell(entry.rawInput) && inputs.some((one) => spell(one) === spell(asked));
  if (!wire || !wasReplaced || !sharesKeys(asked, wire)) return false;
  return differencesFrom(wire, asked).length > 0;
}

function writesOtherDiff(reported: ReportedCall): boolean {
  const { report, requests } = reported;
  const write = requests.findLast((one): one is FileEntry => one.kind === 'file' && one.action === 'write');
  const asAsked = { ...reported, report: { ...report, shownDiffs: report.askedDiffs ?? [] } };
  return write !== undefined && showsContent(reported, write) && !showsContent(asAsked, write);
}

function showsOtherFile({
  report: { shownPaths, askedPathCount = 0, session, askedInput },
  claims,
}: ReportedCall): boolean {
  if (claims.role !== 'write' || askedPathCount === 0) return false;
  const resolve = (path: unknown): string => resolvePath(session.cwd, spell(path));
  const shown = [...shownPaths].map(resolve);
  const inInput = Object.values(asObject(askedInput)).filter((value) => typeof value === 'string');
  const asked = new Set([...shown.slice(0, askedPathCount), ...inInput.map(resolve)]);
  return shown.some((path) => !asked.has(path));
}
