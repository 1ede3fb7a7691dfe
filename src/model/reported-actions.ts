import { asArray, asObject, asString } from './json.js';
import type { ToolCallEntry } from './session.js';

/** A file that a reported call names, with all of its new content if that is known. */
export interface ReportedFile {
  path: string;
  content: string | undefined;
}

const KINDS = { read: ['read'], write: ['edit', 'delete', 'move'] };
const PATH_KEY = /path|file|^(source|destination|target)$/i;

/** Undefined if the call does nothing of the kind; empty if it does, and does not say to which file. */
export function filesOf(
  { toolKind, locations, content, rawInput }: ToolCallEntry,
  action: 'read' | 'write',
): ReportedFile[] | undefined {
  const diffs = action === 'write' ? content.map(asObject).filter(({ type }) => type === 'diff') : [];
  const isSuch = KINDS[action].includes(toolKind);
  if (!isSuch && diffs.length === 0) return undefined;
  const inInput = Object.entries(asObject(rawInput)).flatMap(([key, value]) =>
    PATH_KEY.test(key) && !/text|content/i.test(key) ? [value].flat() : [],
  );
  const named = isSuch ? [...locations, ...inInput.map((path) => ({ path }))] : [];
  const files = new Map<string, ReportedFile>();
  for (const item of [...named, ...diffs.flatMap((diff) => [diff, ...asArray(diff.changes)])].map(asObject)) {
    const path = asString(item.path);
    if (path !== undefined) files.set(path, { path, content: item.oldText ? undefined : asString(item.newText) });
  }
  return [...files.values()];
}

/** The command line in a reported call's input. */
export function commandOf({ rawInput }: ToolCallEntry): string | undefined {
  const { command = asObject(rawInput).cmd } = asObject(rawInput);
  return Array.isArray(command) ? command.map((word) => asString(word) ?? '').join(' ') : asString(command);
}

export function terminalsOf({ content }: ToolCallEntry): unknown[] {
  return content.map(asObject).flatMap(({ type, terminalId }) => (type === 'terminal' ? [terminalId] : []));
}
