import { asObject, type JsonObject, spell } from '../../text/json.js';
import { lastWhile } from '../../text/lists.js';
import type { Report } from '../acp/reports.js';
import { looseContentOf, replacementsIn, wholeContentOf } from '../agents/edit-input.js';
import { commandInTitle } from '../agents/labels.js';
import { type ReportedCommand, textOfCommand } from '../agents/profile.js';
import type { Disagreement } from '../arguments/values.js';
import { compareMasked, hasMask } from '../masks.js';
import { resolvePath } from '../paths.js';
import type { FileEntry, TerminalEntry } from '../session.js';
import { commandsWithin, coreOf, folderEnteredBefore, runExactly, runsOnly } from './command-lines.js';
import { quotesOtherwise } from './quoting.js';
import type { ReportedCall } from './sides.js';
import { leftForTerminal } from './terminal-folder.js';

/** Where the editor got other work than the report says. An honest agent may rewrite a command or format a file. */
export function otherWorkOf(reported: ReportedCall, mayHaveStopped: boolean): Disagreement | undefined {
  const { claims, requests, strayRequests, report } = reported;
  const all = [...requests, ...strayRequests].sort((one, other) => one.frame - other.frame);
  const terminals = all.filter((one) => one.kind === 'terminal');
  const ran = terminals.map((one) => one.command);
  const command = commandFor(reported, terminals);
  const line = command?.source === 'guess' ? '' : textOfCommand(command);
  const isPart = (one: string): boolean => commandsWithin(line).includes(coreOf(one));
  const isSplit = terminals.some((one) => command && line && quotesOtherwise(one, command));
  if (
    isSplit ||
    repeatsSuccess(reported, line) ||
    (line !== '' && !runExactly(ran, line) && !(mayHaveStopped && ran.every(isPart)))
  )
    return { path: 'command', reported: line, wire: ran.join('\n') };
  const elsewhere = terminals.find((one) => runsElsewhere(command, one, report.session.cwd));
  if (elsewhere) return { path: 'folder', reported: command?.folder, wire: elsewhere.cwd };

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

/** The command that a call's terminals must run between them. */
function commandFor({ claims, report }: ReportedCall, terminals: TerminalEntry[]): ReportedCommand | undefined {
  const ran = terminals.map((one) => one.command);
  // A title may be words about a command, unless a terminal ran just those words.
  const mayBeWords =
    claims.command?.source === 'title' && !ran.some((line) => runsOnly(line, textOfCommand(claims.command)));
  const whole = mayBeWords ? commandInTitle(report.entry.title) : claims.command;
  if (!whole || runExactly(ran, textOfCommand(whole))) return whole;
  const [left = whole, ...others] = terminals.map((one) => leftForTerminal(whole, one, report.session.cwd));
  return others.every(({ line }) => line === left.line) ? left : whole;
}

/** A command that failed may be tried again. One that had succeeded is a second call, which the report does not show. */
function repeatsSuccess({ requests, start, end }: ReportedCall, line: string): boolean {
  const attempts = requests.filter(
    (one): one is TerminalEntry =>
      one.kind === 'terminal' && !one.error && start < one.frame && one.frame < end && runsOnly(one.command, line),
  );
  return attempts.slice(0, -1).some(({ exitCode }) => exitCode === 0);
}

/** Whether a terminal is in another folder than its report names, also after any `cd` that the agent put before the line. */
function runsElsewhere(command: ReportedCommand | undefined, terminal: TerminalEntry, cwd: string | null): boolean {
  // Only a shell knows what a variable or `~` stands for.
  if (!command?.folder || /^~|[$%]/.test(command.folder) || hasMask(command.folder)) return false;
  const named = resolvePath(cwd, command.folder);
  const start = resolvePath(cwd, terminal.cwd ?? '.');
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
function changesMore(reported: ReportedCall, write: FileEntry): boolean {
  const diffs = diffsOfWrite(reported.report, write);
  const bases = textsReadBefore(reported, write);
  const written = plain(write.content);
  const texts = diffs.map(({ oldText, newText }) => [withLf(oldText), withLf(newText)] as const);
  const fitting = bases.filter((base) => !hasMask(base) && texts.every(([old]) => old !== '' && base.includes(old)));
  const gives = (base: string, how: 'replace' | 'replaceAll'): boolean =>
    plain(texts.reduce((text, [old, next]) => text[how](old, () => next), base)) === written;
  if (diffs.length === 0 || fitting.length === 0 || hasMask(written)) return false;
  return !fitting.some((base) => gives(base, 'replace') || gives(base, 'replaceAll'));
}

/** What the editor gave a call of the file that it then wrote. */
function textsReadBefore({ report, start }: ReportedCall, write: FileEntry): string[] {
  const during = lastWhile(report.session.entries, ({ frame }) => frame < write.frame).filter(
    ({ frame }) => frame > start,
  );
  return during.flatMap((one) =>
    one.kind === 'file' && one.action === 'read' && isFileOf(write, one.path, report) ? withLf(one.content) : [],
  );
}

/** Whether a write has a piece at one place of the text that its call had read, as an append or an insert does. */
function placesPiece(reported: ReportedCall, write: FileEntry, piece: string): boolean {
  const [written, own] = [plain(write.content), plain(piece)];
  const fitsAt = (base: string, at: number): boolean =>
    at !== -1 &&
    base.startsWith(written.slice(0, at).trimEnd()) &&
    base.endsWith(written.slice(at + own.length).trimStart());
  return textsReadBefore(reported, write)
    .map(plain)
    .some((base) => {
      const common = written.split('').findIndex((char, index) => char !== base[index]);
      return (
        base !== written &&
        [written.lastIndexOf(own, common), written.indexOf(own, common)].some((at) => fitsAt(base, at))
      );
    });
}

/** The diffs that a report shows of a written file, or else the replacement in its input. */
function diffsOfWrite(report: Report, write: FileEntry): JsonObject[] {
  const shown = shownDiffsOf(report, write);
  if (shown.length > 0) return shown;
  return replacementsIn(wholeInputOf(report)).map(({ before, after }) => ({ oldText: before, newText: after }));
}

function shownDiffsOf(report: Report, write: FileEntry): JsonObject[] {
  return report.shownDiffs.filter(({ path }) => isFileOf(write, path, report));
}

function isFileOf(write: FileEntry, path: unknown, { session: { cwd } }: Report): boolean {
  return resolvePath(cwd, spell(path)) === resolvePath(cwd, write.path);
}

function wholeInputOf({ updatedInput, entry }: Report): JsonObject {
  return { ...asObject(updatedInput), ...asObject(entry.rawInput) };
}

/** A text with LF for its line ends, and with no BOM. */
function withLf(text: unknown): string {
  return spell(text ?? '').replace(/^\uFEFF|\r(?=\n)/g, '');
}

/**
 * A text without the spaces at the ends of its lines. Any other space may change what a script or Python's code does.
 */
function plain(text: unknown): string {
  const lines = withLf(text).split('\n');
  return lines
    .map((line) => line.trimEnd())
    .join('\n')
    .trimEnd();
}

/** The new texts of a list of replacements, and the lines that a patch adds. */
function piecesIn(input: JsonObject): string[] {
  return Object.values(input).flatMap((value) => {
    if (Array.isArray(value)) return value.flatMap(replacementsIn).map(({ after }) => after);
    const isPatch = typeof value === 'string' && /^(@@|\*\*\* Begin Patch|--- |diff )/.test(value);
    return isPatch ? (value.match(/(?<=^\+(?!\+\+ )).+/gm) ?? []) : [];
  });
}

export function showsContent(reported: ReportedCall, write: FileEntry): boolean {
  const {
    claims: { files },
    report,
  } = reported;
  const input = wholeInputOf(report);
  const { mode, content = input.file_text } = input;
  const isWhole = typeof content === 'string' && mode === undefined && files.length === 1;
  // A diff may show only the part of the file that changes.
  const parts = shownDiffsOf(report, write);
  const newTexts = parts.length === 0 ? replacementsIn(input).map(({ after }) => after) : [];
  const piece = files.length === 1 ? looseContentOf(input, newTexts) : undefined;
  const written = plain(write.content);
  const isPlaced = (): boolean =>
    piece !== undefined && wholeContentOf(input) === undefined && placesPiece(reported, write, piece);
  if (isWhole && compareMasked(written, plain(content)) === 'different' && !isPlaced()) return false;
  // The two sides may be masked differently, but a mask hides only its own line.
  const masked = (write.content ?? '').split('\n').filter(hasMask).map(plain);
  const mayBeWritten = (line: string): boolean =>
    written.includes(line) || hasMask(line) || masked.some((one) => compareMasked(one, line) !== 'different');
  const isShown = (text: string): boolean =>
    written.includes(plain(text)) ||
    ((masked.length > 0 || hasMask(text)) && text.split('\n').map(plain).every(mayBeWritten));
  const pieces = parts.length === 0 && files.length === 1 ? piecesIn(input) : [];
  const texts = [...(isWhole ? [content] : [piece, ...pieces]), ...parts.map(({ newText }) => newText)];
  // What an edit leaves of a text is also in a file that still has all of it.
  const isLeftWhole = ({ oldText, newText }: JsonObject): boolean =>
    plain(oldText) !== plain(newText) &&
    plain(oldText).includes(plain(newText)) &&
    Boolean(oldText && write.content?.includes(spell(oldText)));
  return texts.every((text) => isShown(spell(text ?? ''))) && !diffsOfWrite(report, write).some(isLeftWhole);
}
