import { diffArrays } from 'diff';
import { append, countWhile } from '../../text/lists.js';

export interface Keyed {
  /** Items with the same `key` are the same. */
  key: string;
  /** Items of the same `kind` in the same place are one that has changed. */
  kind: string;
}

export interface Alignment<Item> {
  /** The pairs are in the order of the first list. A pair is `moved` if it is out of order with most others. */
  pairs: { first: Item; second: Item; moved: boolean }[];
  dropped: Item[];
  added: Item[];
}

/** Beyond this many edits, equal items are paired by their occurrence, which may call more of them moved. */
const MAX_EDITS = 1000;

/** Pairs the items of two lists. It takes about linear time, however they differ. */
export function align<Item extends Keyed>(first: Item[], second: Item[]): Alignment<Item> {
  const partners = commonSubsequence(first, second);
  pairInOrder(partners, keysOf(first), keysOf(second));

  // A place is the stretch between two equal items that stayed in order.
  const anchors = inOrder(partners);
  const anchorsInSecond = new Set([...anchors].map((index) => partners.get(index)));
  pairInOrder(partners, kindsInPlaces(first, anchors), kindsInPlaces(second, anchorsInSecond));

  const stayed = inOrder(partners);
  const taken = new Set(partners.values());
  return {
    pairs: first.flatMap((item, index) => {
      const partner = second[partners.get(index) ?? -1];
      return partner ? { first: item, second: partner, moved: !stayed.has(index) } : [];
    }),
    dropped: first.filter((_, index) => !partners.has(index)),
    added: second.filter((_, index) => !taken.has(index)),
  };
}

/** For each index in the first list, its partner's in the second. */
type Partners = Map<number, number>;

function keysOf(items: Keyed[]): string[] {
  return items.map(({ key }) => key);
}

function commonSubsequence(first: Keyed[], second: Keyed[]): Partners {
  // Numbers compare quickly, and what only one list has need not count as an edit.
  const numbers = new Map(keysOf(first).map((key, index) => [key, index]));
  const shared = (items: Keyed[], others: Set<string>): { index: number; number?: number }[] =>
    items.flatMap(({ key }, index) => (others.has(key) ? { index, number: numbers.get(key) } : []));
  const [left, right] = [shared(first, new Set(keysOf(second))), shared(second, new Set(keysOf(first)))];
  const edits = diffArrays(left, right, { comparator: (a, b) => a.number === b.number, maxEditLength: MAX_EDITS });

  const partners: Partners = new Map();
  let [inLeft, inRight] = [0, 0];
  for (const { added, removed, count } of edits ?? []) {
    for (let step = 0; !added && !removed && step < count; step++)
      partners.set(left[inLeft + step]?.index ?? -1, right[inRight + step]?.index ?? -1);
    if (!added) inLeft += count;
    if (!removed) inRight += count;
  }
  return partners;
}

/** Pairs what is still alone: the first of each label with the first, and so on. */
function pairInOrder(partners: Partners, first: string[], second: string[]): void {
  const taken = new Set(partners.values());
  const waiting = new Map<string, number[]>();
  for (const [index, label] of [...second.entries()].reverse()) if (!taken.has(index)) append(waiting, label, index);
  for (const [index, label] of first.entries()) {
    const partner = partners.has(index) ? undefined : waiting.get(label)?.pop();
    if (partner !== undefined) partners.set(index, partner);
  }
}

function kindsInPlaces(items: Keyed[], anchors: Set<number | undefined>): string[] {
  let place = 0;
  return items.map(({ kind }, index) => `${anchors.has(index) ? ++place : place} ${kind}`);
}

interface Chain {
  index: number;
  partner: number;
  previous: Chain | undefined;
}

/** The most pairs that are in the same order in both lists, by their indexes in the first. */
function inOrder(partners: Partners): Set<number> {
  const bestOfLength: Chain[] = [];
  for (const [index, partner] of [...partners].sort(([a], [b]) => a - b)) {
    const length = countWhile(bestOfLength, (chain) => chain.partner < partner);
    bestOfLength[length] = { index, partner, previous: bestOfLength[length - 1] };
  }
  const indexes = new Set<number>();
  for (let link = bestOfLength.at(-1); link; link = link.previous) indexes.add(link.index);
  return indexes;
}
