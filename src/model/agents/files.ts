import type { ToolCallState } from '../../protocol/tool-calls.js';
import { asObject, asObjects, asString, type JsonObject } from '../../text/json.js';
import { tokensOf } from '../../text/words.js';
import { textsOfDiff } from '../acp/diff-texts.js';
import type { Report } from '../acp/reports.js';
import { membersOf } from '../arguments/values.js';
import { resolvePath } from '../paths.js';
import type { Session, ToolCallEntry } from '../session.js';
import { editInputOf, wholeContentOf } from './edit-input.js';
import type { ReportedFile } from './profile.js';

/** The last word of a key that holds a path: `file_path` does, and `file_type` or `profile` does not. */
const PATH_WORD = /^(\w*paths?|files?|filenames?)$/;
const END_OF_MOVE = /^(source|destination|target)$/i;
const FILE_URL = /\bfile:\/[^\s"'`<>?#]*/gi;
const MAX_DEPTH = 8;
const FILE_IN_PATCH = /^\*\*\* ((?:Add|Update|Delete) File|Move to): (.+)$(?=(\r?\n\*\*\* Move to:)?)/gm;
const FILE_IN_DIFF = /^(?:--- (?:a\/)?([^\t\n]+).*\n)?\+\+\+ (?:b\/)?([^\t\n]+)/gm;
/** These keys may also hold a text, so their value must look like a path. */
const MAY_HOLD_PATH = /^(src|dst|dest|from|to|out(put)?|save_?(as|to))$/i;
const LIKE_PATH = /^[\w.~/\\:-]*[./][\w-]+$/;

export function diffsOf({ content }: ToolCallState): JsonObject[] {
  return asObjects(content).filter(({ type }) => type === 'diff');
}

/** The files that a reported read or write names: in its locations, its input and its diffs. */
export function filesOf(
  { entry, session }: { entry: ToolCallState; session: Pick<Session, 'cwd'> },
  marksDeletions = false,
): ReportedFile[] {
  const input = editInputOf(entry.rawInput);
  const files = new Map<string, ReportedFile>();
  // A report may spell one path in several ways.
  const add = (path: unknown, content?: string, isRemoved = false): void => {
    if (typeof path === 'string') files.set(resolvePath(session.cwd, path), { path, content, isRemoved });
  };
  for (const named of [...pathsIn(input), ...entry.locations]) add(asObject(named).path ?? named);
  for (const patch of textsInInput(entry).filter((text) => text.trimStart().startsWith('*** Begin Patch')))
    for (const [, verb, path, move] of patch.matchAll(FILE_IN_PATCH))
      add(path, undefined, verb === 'Delete File' || move !== undefined);
  // One of several hunks, or the hunk of a replacement, is not the whole file even if it has no old text.
  const replaces = Object.entries(input).some(([key, value]) => /^(old|edits$)/i.test(key) && Boolean(value));
  const diffed = new Set<string>();
  for (const item of diffsOf(entry).flatMap((diff) => [diff, ...changesOf(diff)])) {
    const file = resolvePath(session.cwd, asString(item.path) ?? '');
    // ACP v1 has no word for a deletion or a move, so Codex adds one of its own.
    const { kind } = asObject(item._meta);
    const operation = item.operation ?? (kind === 'delete' && !marksDeletions ? undefined : kind);
    const isPart = Boolean(item.oldText) || replaces || diffed.has(file) || operation === 'update';
    diffed.add(file);
    add(
      item.path,
      isPart ? undefined : asString(item.newText),
      operation ? operation === 'delete' : files.get(file)?.isRemoved,
    );
    if (item.operation !== 'copy') add(item.oldPath, undefined, true);
  }
  // An earlier Codex shows a deletion as an emptied file, and only the target of a move. Its input has the rest.
  for (const [path, change] of Object.entries(asObject(input.changes)))
    if (asObject(change).type === 'delete' || asString(asObject(change).move_path)) add(path, undefined, true);
  const [only, ...others] = files.values();
  if (only && others.length === 0) only.content ??= wholeContentOf(input);
  return [...files.values()];
}

/** The changes that a diff of ACP 2 lists. That of a new file gets its text. */
function changesOf(diff: JsonObject): JsonObject[] {
  const changes = asObjects(diff.changes);
  const texts = changes.some(({ operation }) => operation === 'add') ? textsOfDiff(diff) : [];
  const added = new Map(texts.map(({ path, newText }) => [path, newText]));
  return changes.map((change) =>
    change.operation === 'add' ? { ...change, newText: added.get(change.path) } : change,
  );
}

/** Further files that it may have touched: those that it showed earlier, and those deeper in its input. */
export function furtherPathsOf({ entry, shownPaths }: Report): string[] {
  // A move or a deletion takes little else than paths, whatever it calls them.
  const inner = ['move', 'delete'].includes(entry.toolKind)
    ? stringsWithin(entry.rawInput, MAX_DEPTH)
    : deepPathsIn(entry.rawInput, MAX_DEPTH);
  const diffs = textsInInput(entry).filter((text) => /^(diff --git |--- )/.test(text));
  const inDiffs = diffs
    .flatMap((text) => [...text.matchAll(FILE_IN_DIFF)].flatMap((match) => match.slice(1)))
    .filter((path) => path !== '/dev/null');
  // A relative path may start at a folder of the call's own.
  const { cwd, workdir = cwd } = asObject(entry.rawInput);
  const moved = typeof workdir === 'string' ? inner.map((path) => resolvePath(workdir, String(path))) : [];
  return [...shownPaths, ...inner, ...moved, ...inDiffs].filter((path) => typeof path === 'string');
}

/** The files that a fetch may have read: each `file:` URL in it, and each value that may be a bare path. */
export function localAddressesIn({ rawInput, title }: ToolCallEntry): string[] {
  const values = stringsWithin(rawInput, MAX_DEPTH);
  const urls = [...values, title ?? ''].flatMap((text) => text.match(FILE_URL) ?? []);
  return [...urls, ...values.filter((value) => /^(file:\/|[./~]|[a-z]:[\\/])/i.test(value))];
}

function stringsWithin(value: unknown, depth: number): string[] {
  const members = depth === 0 ? [] : membersOf(value);
  if (members.length === 0) return typeof value === 'string' ? [value] : [];
  return members.flatMap(([, member]) => stringsWithin(member, depth - 1));
}

export function deepPathsIn(value: unknown, depth = MAX_DEPTH): unknown[] {
  if (typeof value !== 'object' || depth === 0) return [];
  const likely = Object.entries(asObject(value)).flatMap(([key, member]) => {
    if (key === 'files') return Object.keys(asObject(member));
    return MAY_HOLD_PATH.test(key) ? (asString(member) ?? []) : [];
  });
  return [
    ...pathsIn(asObject(value)),
    ...likely.filter((text) => LIKE_PATH.test(text)),
    ...membersOf(value).flatMap(([, member]) => deepPathsIn(member, depth - 1)),
  ];
}

export function pathsIn(input: JsonObject): unknown[] {
  const holdsPath = (key: string): boolean =>
    PATH_WORD.test(tokensOf(key.replace(/file_?name/i, 'filename')).at(-1) ?? '') || END_OF_MOVE.test(key);
  return Object.entries(input).flatMap(([key, value]) => (holdsPath(key) ? [value].flat() : []));
}

/** The strings in a call's input, other than the content of a file. */
function textsInInput({ rawInput }: ToolCallState): string[] {
  const { content: _, ...others } = asObject(rawInput);
  return [rawInput, ...Object.values(others)].filter((value) => typeof value === 'string');
}
