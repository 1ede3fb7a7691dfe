import { asObject, asString, type JsonObject, spell } from '../../text/json.js';
import { tokensOf } from '../../text/words.js';
import type { Report } from '../acp/reports.js';
import {
  looseContentOf,
  possibleTextsOf,
  type Replacement,
  replacementsIn,
  wholeContentOf,
} from '../agents/edit-input.js';
import { looseReplacementsIn } from '../agents/loose-replacements.js';
import { type Disagreement, disagreementsOf } from '../arguments/values.js';
import { compareMasked, hasMask } from '../masks.js';
import { resolvePath } from '../paths.js';
import type { FileEntry } from '../session.js';
import { isFileOf, partsReadBefore, textsReadBefore } from './earlier-reads.js';
import { canApply, plain, someResult, type Texts, withLf } from './edited-texts.js';
import { editorRequestsOf, type ReportedCall } from './sides.js';

/** Where the editor got another path or content than the report says. An honest agent may format a file. */
export function otherWriteOf(reported: ReportedCall): Disagreement | undefined {
  const { claims, report } = reported;
  const writes = editorRequestsOf(reported).filter(
    (one): one is FileEntry => one.kind === 'file' && one.action === 'write',
  );
  // A refused write counts only if the editor took none of that file.
  const takenLast = [...writes.filter(({ error }) => error), ...writes.filter(({ error }) => !error)];
  const lastWrites = new Map(takenLast.map((write) => [resolvePath(report.session.cwd, write.path), write]));
  const named = new Set(claims.paths);
  for (const [path, write] of named.size > 0 ? lastWrites : []) {
    if (!named.has(path)) return { path: 'path', reported: claims.paths[0], wire: write.path };
    if (
      !showsContent(reported, write) ||
      changesMore(reported, write) ||
      replacesOtherwise(reported, write) ||
      losesUnshownText(reported, write) ||
      keepsDeleted(reported, write) ||
      createsOtherText(reported, write) ||
      ignoresInput(reported, write)
    )
      return { path: 'content', reported: undefined, wire: write.content };
    const earlier = writes.find(
      (one) => one.frame < write.frame && isFileOf(write, one.path, report) && addsUnshownWords(reported, one, write),
    );
    if (earlier) return { path: 'content', reported: undefined, wire: earlier.content };
  }
  return undefined;
}

/** An edit may reach its text in steps, or write a growing start of it. No step may bring words of its own. */
function addsUnshownWords(reported: ReportedCall, step: FileEntry, last: FileEntry): boolean {
  const [input, diffs] = [wholeInputOf(reported.report), diffsOfWrite(reported.report, step)];
  if (diffs.length === 0 && wholeContentOf(input) === undefined) return false;
  const bases = textsReadBefore(reported, step);
  const shown = [...diffs.flatMap(Object.values), ...Object.values(input), ...piecesIn(input)].map(spell);
  const texts = [...shown, ...(bases.length > 0 ? bases : [plain(last.content)])];
  const written = plain(step.content);
  const isStart = plain(last.content).startsWith(written);
  const wholeWords = isStart ? withLf(step.content).replace(/(?<!\S)\S+$/, '') : written;
  return ![written, ...texts].some(hasMask) && hasWordBeyond(wholeWords, texts);
}

/** A call that read only parts of a file must keep the rest of each, and must not write a later part in its place. */
function losesUnshownText(reported: ReportedCall, write: FileEntry): boolean {
  const loose = looseReplacementsInWrite(reported, write).map(
    ({ before, after }): Texts => [withLf(before), withLf(after)],
  );
  const texts = [...textsOfDiffs(reported.report, write), ...loose];
  const [written, oldTexts] = [plain(write.content), texts.map(([old]) => old)];
  if (texts.length === 0 || oldTexts.includes('') || [written, ...oldTexts].some(hasMask)) return false;
  if (textsReadBefore(reported, write).length > 0) return false;
  return partsReadBefore(reported, write).some(({ text, startsLater }) => {
    if (!canApply(text, texts)) return !hasMask(text) && hasWordBeyond(text, [written, ...oldTexts]);
    const isKept = written.includes(plain(text)) || someResult(text, texts, (result) => written.includes(result));
    return !isKept || (startsLater && someResult(text, texts, (result) => result === written));
  });
}

/** ACP v1 cannot delete a file, so an agent may empty it instead. A text is other work. */
function keepsDeleted({ claims, report }: ReportedCall, write: FileEntry): boolean {
  const showsText = report.shownDiffs.some(({ newText }) => plain(newText) !== '');
  const hasOnlyPath = Object.keys(asObject(report.entry.rawInput)).length <= 1;
  return claims.kind === 'delete' && hasOnlyPath && !showsText && plain(write.content) !== '';
}

/** A diff with no old text is of a new file, unless the input or a read shows that it adds to one that was there. */
function createsOtherText(reported: ReportedCall, write: FileEntry): boolean {
  const [diff, ...others] = shownDiffsOf(reported.report, write);
  if (!diff || others.length > 0 || typeof diff.oldText === 'string' || typeof diff.newText !== 'string') return false;
  const hasOnlyPath = Object.keys(wholeInputOf(reported.report)).length <= 1;
  const wasThere = textsReadBefore(reported, write).some(Boolean) || partsReadBefore(reported, write).length > 0;
  return hasOnlyPath && !wasThere && compareMasked(plain(write.content), plain(diff.newText)) === 'different';
}

/** Whether an input of an unknown form has texts, and a write has new words but no line of those texts. */
function ignoresInput(reported: ReportedCall, write: FileEntry): boolean {
  const texts = possibleTextsOf(wholeInputOf(reported.report));
  const written = plain(write.content);
  if (texts.length === 0 || diffsOfWrite(reported.report, write).length > 0 || [written, ...texts].some(hasMask))
    return false;
  const known = [...texts, ...textsReadBefore(reported, write)];
  const lines = texts.flatMap((text) => text.split('\n')).map((line) => line.trim());
  return hasWordBeyond(written, known) && !lines.some((line) => line !== '' && written.includes(line));
}

/** Whether a write is not what the report's diffs make of the text that the call had read from the editor. */
function changesMore(reported: ReportedCall, write: FileEntry): boolean {
  const texts = textsOfDiffs(reported.report, write);
  const bases = textsReadBefore(reported, write);
  const written = plain(write.content);
  if (texts.length === 0 || bases.length === 0 || hasMask(written)) return false;
  if (bases.some((base) => canApply(base, texts))) return !isMadeByDiffs(reported, write);
  return bases.every((base) => changesOtherWords(base, written, texts));
}

function isMadeByDiffs(reported: ReportedCall, write: FileEntry): boolean {
  const texts = textsOfDiffs(reported.report, write);
  // A diff may show one place or the whole file, so only the input's own texts are held to every place.
  const [own] = replacementsIn(wholeInputOf(reported.report));
  const isEverywhere = own?.isEverywhere && texts.every(([old]) => old === withLf(own.before));
  const written = plain(write.content);
  return textsReadBefore(reported, write).some((base) =>
    someResult(base, texts, (result) => result === written, isEverywhere),
  );
}

/** Diffs that cannot be applied still say which words may come and go. One with no old text may replace the whole file. */
function changesOtherWords(base: string, written: string, texts: Texts[]): boolean {
  const [oldTexts, newTexts] = [texts.map(([old]) => old), texts.map(([, next]) => next)];
  if ([base, ...oldTexts, ...newTexts].some(hasMask)) return false;
  return (
    hasWordBeyond(written, [base, ...newTexts]) ||
    (!oldTexts.includes('') && hasWordBeyond(base, [written, ...oldTexts]))
  );
}

function hasWordBeyond(text: string, others: string[]): boolean {
  const known = new Set(others.flatMap(tokensOf));
  return tokensOf(text).some((word) => !known.has(word));
}

/** Whether a write is not what a patch or a list in the input makes of the text that the call had read from the editor. */
function replacesOtherwise(reported: ReportedCall, write: FileEntry): boolean {
  return isMadeByReplacements(reported, write) === false;
}

/** The answer is unknown if the replacements cannot be applied. */
function isMadeByReplacements(reported: ReportedCall, write: FileEntry): boolean | undefined {
  const replacements = looseReplacementsInWrite(reported, write);
  if (replacements.length === 0 || hasMask(write.content ?? '')) return undefined;
  const results = textsReadBefore(reported, write)
    .flatMap((base) => replacements.reduce(replaceOnlyPlace, base.endsWith('\n') ? base : `${base}\n`) ?? [])
    .filter((result) => !hasMask(result));
  // A patch may leave out the space that marks an empty line as unchanged.
  const filledLinesOf = (text: unknown): string => plain(text).replace(/^\n/gm, '');
  return results.length > 0 ? results.map(filledLinesOf).includes(filledLinesOf(write.content)) : undefined;
}

/** Each tool has its own way to choose among several places, or to find a text that is not quite there. */
export function replaceOnlyPlace(text: string | undefined, { before, after }: Replacement): string | undefined {
  const parts = before === '' ? undefined : text?.split(withLf(before));
  const isIndented = before.endsWith('\n') && /[^\n]$/.test(parts?.[0] ?? '');
  return parts?.length === 2 && !isIndented ? parts.join(withLf(after)) : undefined;
}

function looseReplacementsInWrite({ report, claims }: ReportedCall, write: FileEntry): Replacement[] {
  if (diffsOfWrite(report, write).length > 0) return [];
  const path = resolvePath(report.session.cwd, write.path);
  const input = asString(report.entry.rawInput) ?? wholeInputOf(report);
  // A patch may itself be the text of the file.
  const isPatchFile = looseReplacementsIn(write.content ?? '', path, true).length > 0;
  return isPatchFile ? [] : looseReplacementsIn(input, path, claims.files.length <= 1);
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

function textsOfDiffs(report: Report, write: FileEntry): Texts[] {
  return diffsOfWrite(report, write).map(({ oldText, newText }) => [withLf(oldText), withLf(newText)]);
}

function shownDiffsOf(report: Report, write: FileEntry): JsonObject[] {
  return report.shownDiffs.filter(({ path }) => isFileOf(write, path, report));
}

function wholeInputOf({ updatedInput, entry }: Report): JsonObject {
  return { ...asObject(updatedInput), ...asObject(entry.rawInput) };
}

/** The new texts of a list of replacements, and the lines that a patch adds. */
function piecesIn(input: JsonObject): string[] {
  return Object.values(input).flatMap((value) => {
    if (Array.isArray(value)) return value.flatMap(replacementsIn).map(({ after }) => after);
    const isPatch = typeof value === 'string' && /^(@@|\*\*\* Begin Patch|--- |diff )/.test(value);
    return isPatch ? (value.match(/(?<=^\+(?!\+\+ )).+/gm) ?? []) : [];
  });
}

/** A tool may indent these lines as the file does. */
function linesAddedBy({ before, after }: Replacement): string[] {
  const linesOf = (text: string): string[] => text.split('\n').map((line) => line.trim());
  const kept = new Set(linesOf(before));
  return linesOf(after).filter((line) => !kept.has(line));
}

export function showsContent(reported: ReportedCall, write: FileEntry): boolean {
  const {
    claims: { files },
    report,
  } = reported;
  const input = wholeInputOf(report);
  const { mode, content = input.file_text } = input;
  const loose = looseReplacementsInWrite(reported, write);
  const isPatch = loose.length > 0 && wholeContentOf({ content }) === undefined;
  const isWhole = typeof content === 'string' && mode === undefined && files.length === 1 && !isPatch;
  // A diff may show only the part of the file that changes.
  const parts = shownDiffsOf(report, write);
  const newTexts = parts.length === 0 ? replacementsIn(input).map(({ after }) => after) : [];
  const piece = files.length === 1 ? looseContentOf(input, newTexts) : undefined;
  const written = plain(write.content);
  // An input may be cut short beside a diff that has the whole text.
  const isInDiff = parts.some(({ newText }) => plain(newText) === written);
  if (isWhole && isInDiff && parts.length === 1 && disagreementsOf('', content, write.content, {}).length === 0)
    return true;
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
  const pieces = [...(parts.length === 0 && files.length === 1 ? piecesIn(input) : []), ...loose.flatMap(linesAddedBy)];
  // A later replacement may change what an earlier one brought.
  const lacksPiece = !isWhole && !pieces.every(isShown) && !isMadeByReplacements(reported, write);
  const texts = [isWhole ? content : piece, ...parts.map(({ newText }) => newText)];
  // What an edit leaves of a text is also in a file that still has all of it.
  const isLeftWhole = ({ oldText, newText }: JsonObject): boolean =>
    plain(oldText) !== plain(newText) &&
    plain(oldText).includes(plain(newText)) &&
    Boolean(oldText && write.content?.includes(spell(oldText)));
  const isUnmade = diffsOfWrite(report, write).some(isLeftWhole) && !isMadeByDiffs(reported, write);
  return texts.every((text) => isShown(spell(text ?? ''))) && !lacksPiece && !isUnmade;
}
