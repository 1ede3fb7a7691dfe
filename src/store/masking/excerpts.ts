// A message quotes a recorded value as JSON, without its name, and may cut it short at either end.

import { MASK } from '../../model/masks.js';
import { applyEdits, type Edit } from '../../text/json-walk.js';
import { printable } from '../../text/text.js';
import { MIN_REPEATED_LENGTH } from './names.js';

const CUT = '…';
/** A shorter part gives nothing away, and may be there by chance. */
const MIN_PART = 4;

/** Masks the forms of these values that a search for the values themselves would miss. */
export function maskExcerpts(message: string, values: string[], maskOf: (value: string) => string): string {
  const edits: Edit[] = [];
  const cuts = Array.from(message.matchAll(new RegExp(CUT, 'g')), ({ index }) => index);
  for (const value of values) {
    const quoted = printable(JSON.stringify(value));
    for (const form of new Set([printable(value), quoted.slice(1, -1)])) {
      if (value.length >= MIN_REPEATED_LENGTH && form !== value)
        edits.push(...occurrences(message, form, () => maskOf(value)));
      for (const cut of cuts) edits.push(...partsAround(message, cut, form));
    }
    if (value.length >= MIN_REPEATED_LENGTH) continue;
    edits.push(...occurrences(message, quoted, () => `"${maskOf(value)}"`));
    if (/^\d+$/.test(value))
      for (const verb of ['expected ', 'received '])
        edits.push(...occurrences(message, verb + value, () => verb + maskOf(value)));
  }
  return applyEdits(message, edits);
}

function* occurrences(message: string, text: string, replacement: () => string): Generator<Edit> {
  for (let start = message.indexOf(text); start !== -1; start = message.indexOf(text, start + text.length))
    yield { start, end: start + text.length, text: replacement() };
}

/** The start of a value before a cut, and its end or its middle after one. */
function* partsAround(message: string, cut: number, value: string): Generator<Edit> {
  const head = value.slice(0, MIN_PART);
  const before = message.slice(Math.max(0, cut - value.length), cut);
  for (let at = before.indexOf(head); at !== -1; at = before.indexOf(head, at + 1)) {
    if (!value.startsWith(before.slice(at))) continue;
    yield { start: cut - before.length + at, end: cut, text: MASK };
    break;
  }
  if (message[cut + 1] !== '"') return;
  const [after = ''] = message.slice(cut + 2, cut + 2 + value.length).split(CUT, 1);
  for (
    let at = value.indexOf(after.slice(0, MIN_PART));
    at !== -1 && after.length >= MIN_PART;
    at = value.indexOf(after.slice(0, MIN_PART), at + 1)
  ) {
    const part = value.slice(at, at + after.length);
    if (!after.startsWith(part)) continue;
    yield { start: cut + 2, end: cut + 2 + part.length, text: MASK };
    break;
  }
}
