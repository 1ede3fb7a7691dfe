import type { FileRecord, Hunk, HunkPart } from './records.js';

const MARKS = { same: ' ', removed: '-', added: '+' } as const;
const ESCAPES: Record<string, string | undefined> = { '\t': '\\t', '\n': '\\n', '\r': '\\r', '"': '\\"', '\\': '\\\\' };

/** A unified diff that `git apply` takes. Undefined if the record has no text. */
export function patchOf({ oldMode, mode, hunks }: FileRecord, path: string): string | undefined {
  if (!hunks) return undefined;
  if (oldMode && mode && (oldMode === '120000') !== (mode === '120000')) {
    // To git, a file that became a link is one deletion and one addition.
    const only = (key: 'removed' | 'added'): Hunk[] => [{ skip: 0, parts: [{ [key]: sideOf(hunks, key).join('') }] }];
    return diffOf(path, oldMode, undefined, only('removed')) + diffOf(path, undefined, mode, only('added'));
  }
  return diffOf(path, oldMode, mode, hunks);
}

/**
 * One file's changes, in order, as `git apply` must get them. It removes files before it writes any, so it would keep
 * one that is written and then deleted. Where a file is added or deleted all its text is known, so one change can stand
 * for all, unless somebody else changed the file between them.
 */
export function mergedRecords(records: FileRecord[]): FileRecord[] {
  const [first, last] = [records[0], records.at(-1)];
  const at = records.findIndex(({ change }) => change !== 'modified');
  const whole = records[at]?.hunks;
  const isChain = records.slice(1).every(({ oldMode }, index) => !oldMode === !records[index]?.mode);
  if (!first || !last || first === last || !whole || !isChain) return records;
  const known = sideOf(whole, 'removed').join('');
  const before = records.slice(0, at).reduceRight((text, one) => applied(text, one, true), known as string | undefined);
  const after = records.slice(at).reduce((text, one) => applied(text, one, false), known as string | undefined);
  if (before === undefined || after === undefined || (!last.mode && after !== '')) return records;
  if (first.oldMode === last.mode && before === after) return [];
  const parts = before === after ? [] : [{ removed: before }, { added: after }];
  return [{ ...last, oldMode: first.oldMode, hunks: [{ skip: 0, parts }] }];
}

/** Applies a record's hunks to a text. Gives undefined if the text is not the one that was changed. */
function applied(text: string | undefined, { hunks }: FileRecord, isReverse: boolean): string | undefined {
  if (text === undefined || !hunks) return undefined;
  let lines = linesOf(text);
  let growth = 0;
  for (const hunk of hunks) {
    const [old = [], next = []] = (['removed', 'added'] as const).map((key) => linesOf(sideOf([hunk], key).join('')));
    const [from, to, start] = isReverse ? [next, old, hunk.skip] : [old, next, hunk.skip + growth];
    if (from.some((line, index) => line !== lines[start + index])) return undefined;
    lines = [...lines.slice(0, start), ...to, ...lines.slice(start + from.length)];
    growth += to.length - from.length;
  }
  return lines.join('');
}

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** The text of each hunk: the old one with its `removed` lines, or the new one with its `added` lines. */
export function sideOf(hunks: Hunk[], key: 'removed' | 'added'): string[] {
  return hunks.map(({ parts }) => parts.map((part) => part.same ?? part[key] ?? '').join(''));
}

function diffOf(path: string, oldMode: string | undefined, mode: string | undefined, hunks: Hunk[]): string {
  const [from, to] = [quoted(`a/${path}`), quoted(`b/${path}`)];
  const lines = [`diff --git ${from} ${to}`];
  if (!oldMode) lines.push(`new file mode ${mode}`);
  else if (!mode) lines.push(`deleted file mode ${oldMode}`);
  else if (mode !== oldMode) lines.push(`old mode ${oldMode}`, `new mode ${mode}`);
  const filled = hunks.filter(({ parts }) => parts.some((part) => part.added || part.removed));
  // Git ends a name that has a space with a tab.
  const end = path.includes(' ') ? '\t' : '';
  if (filled.length > 0)
    lines.push(`--- ${oldMode ? from + end : '/dev/null'}`, `+++ ${mode ? to + end : '/dev/null'}`);

  let text = `${lines.join('\n')}\n`;
  let growth = 0;
  for (const { skip, parts } of filled) {
    const marked = parts.flatMap(markedLines);
    const [oldCount = 0, newCount = 0] = ['+', '-'].map((other) => marked.filter((line) => line[0] !== other).length);
    text += `@@ -${rangeOf(skip, oldCount)} +${rangeOf(skip + growth, newCount)} @@\n${marked.join('')}`;
    growth += newCount - oldCount;
  }
  return text;
}

function markedLines(part: HunkPart): string[] {
  return Object.entries(MARKS).flatMap(([key, mark]) =>
    linesOf(part[key as keyof HunkPart] ?? '').map((line) =>
      line.endsWith('\n') ? mark + line : `${mark}${line}\n\\ No newline at end of file\n`,
    ),
  );
}

function rangeOf(skip: number, count: number): string {
  return count === 1 ? String(skip + 1) : `${count === 0 ? skip : skip + 1},${count}`;
}

function quoted(name: string): string {
  const octal = (character: string): string =>
    [...new TextEncoder().encode(character)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');
  const escaped = name.replace(/[\p{Cc}"\\]/gu, (character) => ESCAPES[character] ?? octal(character));
  return escaped === name ? name : `"${escaped}"`;
}
