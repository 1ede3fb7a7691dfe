// A package manager sorts the lists of a manifest, so a line that an edit added may stand elsewhere in its list.

import type { Replacement } from '../../model/agents/edit-input.js';
import { netCounts } from './counts.js';
import type { PassageTexts } from './replay.js';

const MANIFEST = /(^|\/)((package|composer)\.json|(Cargo|pyproject)\.toml|go\.mod)$/;
const OPENS_LIST = /[{([]$|^\[.*\]$/;
const ENDS_LIST = /^[})\]]?$/;

/** What is known of the list around an entry. A patch may begin or end within it. */
interface List {
  opener: string | undefined;
  others: string[];
  hasEnd: boolean;
  nextOpener: string | undefined;
}

/** Whether the disk has all that a replacement does to the lines of a manifest, with each new one at its sorted place. */
export function isSortedIn(one: Replacement, passages: PassageTexts[], path: string): boolean {
  if (!MANIFEST.test(path)) return false;
  const [old = [], expected = [], now = []] = (['old', 'expected', 'now'] as const).map((side) =>
    entriesOf(passages.map((passage) => passage[side]).join('\n\n')),
  );
  const countIn = (entries: string[], entry: string): number => entries.filter((other) => other === entry).length;
  const changed = [...netCounts([one], entriesOf)].filter(([entry]) => entry !== '');
  const added = changed.flatMap(([entry, count]) => (count > 0 ? entry : []));
  return (
    changed.length > 0 &&
    changed.every(([entry]) => countIn(now, entry) === countIn(expected, entry)) &&
    added.every(
      (entry) =>
        !old.includes(entry) && isInOrder(entry, now) && mayBeOneList(listOf(entry, expected), listOf(entry, now)),
    )
  );
}

/** A line gains or loses its comma when the list around it changes. */
export function entriesOf(text: string): string[] {
  return text.split(/[\n\0]/).map((line) => line.trim().replace(/,$/, ''));
}

function isEdge(entry: string): boolean {
  return OPENS_LIST.test(entry) || ENDS_LIST.test(entry);
}

function listOf(entry: string, entries: string[]): List {
  const at = entries.indexOf(entry);
  const start = entries.findLastIndex((one, index) => index < at && isEdge(one));
  const closer = entries.findIndex((one, index) => index > at && isEdge(one));
  const end = closer === -1 ? entries.length : closer;
  const openerAt = (index: number): string | undefined =>
    OPENS_LIST.test(entries[index] ?? '') ? entries[index] : undefined;
  return {
    opener: openerAt(start),
    others: entries.slice(start + 1, end).filter((one) => one !== entry),
    hasEnd: Boolean(entries[end]),
    nextOpener: openerAt(end + 1),
  };
}

function mayBeOneList(meant: List, found: List): boolean {
  if (meant.opener && found.opener) return meant.opener === found.opener;
  // Two views of one list share an entry if both reach its end, or if one of them has all of it.
  if (found.hasEnd && (meant.hasEnd || found.opener)) return meant.others.some((one) => found.others.includes(one));
  return !found.opener || found.opener !== meant.nextOpener;
}

function isInOrder(entry: string, entries: string[]): boolean {
  const at = entries.indexOf(entry);
  if (at === -1 || isEdge(entry)) return false;
  const names = [entries[at - 1] ?? '', entry, entries[at + 1] ?? '']
    .filter((one) => !isEdge(one))
    .map((one) => /[^\s"=]+/.exec(one)?.[0] ?? '');
  // npm sorts as English does, and the others by the codes of the letters.
  const orders = [names.toSorted(), names.toSorted((one, other) => one.localeCompare(other, 'en'))];
  return orders.some((order) => order.join() === names.join());
}
