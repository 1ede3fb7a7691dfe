import { textsOfDiff } from '../../model/acp/diff-texts.js';
import {
  editInputOf,
  looseContentOf,
  looseTextsIn,
  type Replacement,
  replacementsIn,
  wholeContentOf,
} from '../../model/agents/edit-input.js';
import { looseReplacementsIn } from '../../model/agents/loose-replacements.js';
import type { ReportedFile } from '../../model/agents/profile.js';
import type { Certainty } from '../../model/call.js';
import { hasMask, replaceMasks } from '../../model/masks.js';
import { resolvePath } from '../../model/paths.js';
import type { CallEvidence } from '../../model/run.js';
import type { FileEntry, Session } from '../../model/session.js';
import type { JsonObject } from '../../text/json.js';
import { utf8Length } from '../../text/text.js';

/** One file that the agent says it changes, or asked the editor to write. */
export interface Edit {
  /** There is no evidence for a write that the editor was asked for, and that no report is about. */
  evidence: CallEvidence | undefined;
  frame: number;
  /** The file's absolute path. */
  path: string;
  ran: Certainty;
  /** The user refused it, and nothing else shows for certain that it went ahead. */
  isDenied: boolean;
  isRemoval: boolean;
  /** The editor took the write, so what reaches the disk, and when, is up to the editor. */
  isByEditor: boolean;
  /** The text that the editor was last given for it. */
  sent: string | undefined;
  /** An edit has the whole new text of its file, or else each piece of text that it replaces. */
  content: string | undefined;
  replacements: Replacement[];
  /** What its diffs show that the `content` replaced. */
  overwritten: Replacement[];
  /** What a patch or a list in its input seems to replace. */
  looseReplacements: Replacement[];
  /** The texts of its input that may hold its new text, in a form that we may not know. */
  looseTexts: string[];
  /** The new texts that may be only a piece of the file, in place of text that the report does not give. */
  pieces: string[];
}

const BOM_BYTES = 3;

export function editsOfCall(evidence: CallEvidence): Edit[] {
  const claims = evidence.unsent?.claims;
  return claims?.role === 'write' ? editsOfFiles(evidence, claims.files) : [];
}

/** A report, read as an edit of these files. */
export function editsOfFiles(evidence: CallEvidence, files: ReportedFile[]): Edit[] {
  const { unsent, report, session, denial, permissions, turn } = evidence;
  if (!unsent || !report) return [];
  const { claims, requests, diffs } = unsent;
  const resolve = (path: unknown): string => resolvePath(session?.cwd ?? null, String(path));
  const isDenied =
    denial !== undefined && unsent.ran !== 'certain' && permissions.every(({ outcome }) => outcome !== 'allowed');
  // An agent closes the calls of a cancelled turn with any status.
  const wasCutOff = (report.endedAt ?? 0) > (turn?.cancelledAt ?? Number.POSITIVE_INFINITY);
  const texts = diffs.flatMap(textsOfDiff);
  const writes = [...requests, ...unsent.strayRequests]
    .filter((one): one is FileEntry => one.kind === 'file' && one.action === 'write' && !one.error)
    .sort((one, other) => one.frame - other.frame);
  const input = editInputOf(report.rawInput);
  const isInputWhole = wholeContentOf(input) !== undefined;
  const looseTexts = looseTextsIn(report.rawInput);
  return files.map(({ path, content, isRemoved }) => {
    const own = texts.filter((diff) => resolve(diff.path) === resolve(path));
    const shown = own.map(({ oldText, newText }) => ({ before: oldText ?? '', after: newText }));
    const write = writes.findLast((one) => resolve(one.path) === resolve(path));
    const isRemoval = isRemoved === true || claims.kind === 'delete';
    const asked = replacementsIn(report.rawInput);
    // Only the input says whether it replaces every occurrence, so it also stands for a diff that just repeats it.
    const addsToInput =
      shown.length > 1 || shown.some(({ before, after }) => before !== asked[0]?.before || after !== asked[0].after);
    const given = addsToInput || files.length > 1 ? shown : asked.map((one) => atEachPlace(one, unsent.askedDiffs));
    const replacements = content !== undefined || isRemoval ? [] : given;
    const diffPieces = isInputWhole ? [] : own.filter(({ oldText }) => !oldText || content !== undefined);
    const isLoose = content === undefined && replacements.length === 0 && files.length === 1 && !isNotebook(path);
    const pieces = isLoose
      ? [looseContentOf(input, looseTexts) ?? []].flat()
      : diffPieces.map(({ newText }) => newText);
    return {
      evidence,
      frame: report.frame,
      path: resolve(path),
      ran: wasCutOff && unsent.ran === 'certain' ? 'possible' : unsent.ran,
      isDenied,
      isRemoval,
      isByEditor: write !== undefined,
      sent: write?.content ?? undefined,
      content: isRemoval ? undefined : content,
      replacements,
      overwritten: content !== undefined && !isRemoval && shown.every(({ before }) => before) ? shown : [],
      looseReplacements: looseReplacementsIn(report.rawInput, resolve(path), files.length === 1),
      looseTexts,
      pieces: isRemoval ? [] : pieces,
    };
  });
}

/** A patch shows only the places that changed. A question may have shown all places of a replacement. */
function atEachPlace(replacement: Replacement, askedDiffs: JsonObject[]): Replacement {
  const { before, after, isEverywhere } = replacement;
  const [{ oldText, newText = '' } = {}] = isEverywhere ? askedDiffs.flatMap(textsOfDiff) : [];
  const showsIt = oldText !== newText && oldText?.split(before).join(after) === newText;
  return showsIt ? { before: oldText, after: newText } : replacement;
}

export function editOfRequest({ cwd }: Session, { frame, path, content, status }: FileEntry): Edit {
  return {
    evidence: undefined,
    frame,
    path: resolvePath(cwd, path),
    ran: status === 'success' ? 'certain' : status === 'error' ? 'ruled-out' : 'possible',
    isDenied: false,
    isRemoval: false,
    isByEditor: true,
    sent: content ?? undefined,
    content: content ?? undefined,
    replacements: [],
    overwritten: [],
    looseReplacements: [],
    looseTexts: [],
    pieces: [],
  };
}

export function fileNameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** A tool that edits a cell gives only its source, and the file has that within JSON. */
export function isNotebook(path: string): boolean {
  return path.endsWith('.ipynb');
}

export function hasText({ content, replacements }: Edit): boolean {
  return content !== undefined || replacements.length > 0;
}

export function isMove({ evidence }: Edit): boolean {
  return evidence?.unsent?.claims.kind === 'move';
}

export function withDiffsAsReplacements(edit: Edit): Edit {
  return edit.overwritten.length > 0
    ? { ...edit, content: undefined, replacements: edit.overwritten, overwritten: [] }
    : edit;
}

/** A text of the whole file makes the edits before it irrelevant. */
export function sinceLastContent(edits: Edit[]): Edit[] {
  const last = edits.findLastIndex(({ content }) => content !== undefined);
  return edits.slice(Math.max(0, last));
}

/** Whether a file of this size may hold that text. Agents keep a file's line ends and BOM, and tidy the ends of lines. */
export function mayHold(size: number, content: string): boolean {
  if (hasMask(content)) return size >= utf8Length(replaceMasks(content, () => ''));
  const bare = content.replace(/^\ufeff|\r(?=\n)/g, '');
  const plain = [bare, bare.replace(/(?<![ \t])[ \t]+$/gm, '')].flatMap((text) => [
    text,
    text.endsWith('\n') ? text.slice(0, -1) : `${text}\n`,
  ]);
  const texts = [content, ...plain, ...plain.map((text) => text.replaceAll('\n', '\r\n'))];
  return texts.some((text) => [0, BOM_BYTES].includes(size - utf8Length(text)));
}

/** ACP v1 can show a deletion only as a diff to an empty text. */
export function removesAll({ replacements }: Edit): boolean {
  return replacements.length > 0 && replacements.every(({ after }) => after === '');
}
