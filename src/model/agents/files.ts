import { asArray, asObject, asString } from '../json.js';
import type { ToolCallEntry } from '../session.js';
import type { ReportedFile } from './profile.js';

const PATH_KEY = /path|file|^(source|destination|target)$/i;

export function diffsOf({ content }: ToolCallEntry): Record<string, unknown>[] {
  return content.map(asObject).filter(({ type }) => type === 'diff');
}

/** The files that a reported read or write names: in its locations, its input and its diffs. */
export function filesOf(entry: ToolCallEntry): ReportedFile[] {
  const input = asObject(entry.rawInput);
  const inInput = Object.entries(input).flatMap(([key, value]) =>
    PATH_KEY.test(key) && !/text|content/i.test(key) ? [value].flat() : [],
  );
  const files = new Map<string, ReportedFile>();
  const add = (path: unknown, content?: string): void => {
    if (typeof path === 'string') files.set(path, { path, content });
  };
  for (const named of [...entry.locations, ...inInput]) add(asObject(named).path ?? named);
  for (const item of diffsOf(entry).flatMap((diff) => [diff, ...asArray(diff.changes).map(asObject)])) {
    add(item.path, item.oldText ? undefined : asString(item.newText));
    if (item.operation !== 'copy') add(item.oldPath);
  }
  const [only, ...others] = files.values();
  // With a `mode`, the content may have been appended.
  if (only && others.length === 0 && input.mode === undefined) only.content ??= asString(input.content);
  return [...files.values()];
}
