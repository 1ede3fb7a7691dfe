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
    (part[key as keyof HunkPart]?.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) =>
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
