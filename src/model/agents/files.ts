import { asArray, asObject, asString } from '../json.js';
import type { ToolCallEntry } from '../session.js';
import { tokensOf } from '../words.js';
import type { ReportedFile } from './profile.js';

/** The last word of a key that holds a path: `file_path` does, and `file_type` or `profile` does not. */
const PATH_WORD = /^(\w*paths?|files?|filenames?)$/;

const FILE_IN_PATCH = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

function holdsPath(key: string): boolean {
  const words = tokensOf(key.replace(/file_?name/i, 'filename'));
  return PATH_WORD.test(words.at(-1) ?? '') || /^(source|destination|target)$/i.test(key);
}

export function diffsOf({ content }: ToolCallEntry): Record<string, unknown>[] {
  return content.map(asObject).filter(({ type }) => type === 'diff');
}

/** The files that a reported read or write names: in its locations, its input and its diffs. */
export function filesOf(entry: ToolCallEntry): ReportedFile[] {
  const input = asObject(entry.rawInput);
  const inInput = Object.entries(input).flatMap(([key, value]) => (holdsPath(key) ? [value].flat() : []));
  const files = new Map<string, ReportedFile>();
  const add = (path: unknown, content?: string, isRemoved = false): void => {
    if (typeof path === 'string') files.set(path, { path, content, isRemoved });
  };
  for (const named of [...entry.locations, ...inInput]) add(asObject(named).path ?? named);
  for (const text of [entry.rawInput, ...Object.values(input)].filter((value) => typeof value === 'string'))
    if (text.startsWith('*** Begin Patch')) for (const [, path] of text.matchAll(FILE_IN_PATCH)) add(path);
  for (const item of diffsOf(entry).flatMap((diff) => [diff, ...asArray(diff.changes).map(asObject)])) {
    add(item.path, item.oldText ? undefined : asString(item.newText), item.operation === 'delete');
    if (item.operation !== 'copy') add(item.oldPath, undefined, true);
  }
  const [only, ...others] = files.values();
  // With a `mode`, the content may have been appended.
  if (only && others.length === 0 && input.mode === undefined) only.content ??= asString(input.content);
  return [...files.values()];
}
