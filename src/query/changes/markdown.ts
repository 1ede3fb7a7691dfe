// A formatter of Markdown swaps signs that in code would be another edit, such as `*` for `-`.

import { compareEdits } from './compare-edits.js';
import type { Edit } from './edits.js';
import { typeOf } from './file-types.js';
import type { OnDisk } from './replayed-file.js';

const MARKUP = /^[ \t]*\d+[.)]|[-*_+=#]/gm;

/** Whether a file of Markdown may be as reported, but for the signs of its lists, headings and emphasis. */
export function mayDifferInMarkup(edits: Edit[], { records }: OnDisk): boolean {
  if (!edits.every(({ path }) => typeOf(path) === 'markdown')) return false;
  const plainEdits = edits.map((edit) => ({
    ...edit,
    content: edit.content?.replace(MARKUP, ' '),
    replacements: edit.replacements.map(withoutMarkup),
  }));
  const plainRecords = records.map(({ hunks, ...record }) => ({
    ...record,
    ...(hunks && { hunks: hunks.map((hunk) => ({ ...hunk, parts: hunk.parts.map(withoutMarkup) })) }),
  }));
  return compareEdits(plainEdits, { records: plainRecords }) !== 'absent';
}

function withoutMarkup<Texts extends object>(texts: Texts): Texts {
  const plain = (value: unknown): unknown => (typeof value === 'string' ? value.replace(MARKUP, ' ') : value);
  return Object.fromEntries(Object.entries(texts).map(([key, value]) => [key, plain(value)])) as Texts;
}
