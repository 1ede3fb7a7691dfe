// Cuts the unchanged lines from around a replacement.
import type { Edit } from './edits.js';
import type { Replacement } from './input-patches.js';

/** Enough to tell one place in a file from any other. */
const MAX_CONTEXT = 20;

/** Some agents give all of the file with each edit. Only the first such text tells anything about the rest of it. */
export function withShortContexts(edits: Edit[]): Edit[] {
  return edits.map((edit, index) =>
    index === 0 ? edit : { ...edit, replacements: edit.replacements.map((one) => narrowed(one, MAX_CONTEXT)) },
  );
}

/** Keeps so many unchanged lines on each side. */
export function narrowed({ before, after }: Replacement, context: number): Replacement {
  const [old = [], now = []] = [before, after].map((text) => text.split(/(?=\n)/));
  const shared = Math.min(old.length, now.length);
  let [start, end] = [0, 0];
  while (start < shared && old[start] === now[start]) start++;
  while (start + end < shared && old.at(-1 - end) === now.at(-1 - end)) end++;
  const cut = (lines: string[]): string =>
    lines.slice(Math.max(0, start - context), lines.length - end + context).join('');
  return { before: cut(old), after: cut(now) };
}
