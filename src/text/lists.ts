/** Adds a value to the list of its key, unless the list already ends with that value. */
export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): Map<Key, Value[]> {
  const list = lists.get(key);
  if (!list) return lists.set(key, [value]);
  if (list.at(-1) !== value) list.push(value);
  return lists;
}

/** A search among neighbours looks only this far, which keeps its time linear. */
export const MAX_COMPARED = 64;

/** How many of the items, which are in order, lie before the first for which the test fails. */
export function countWhile<Item>(items: readonly Item[], test: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle] as Item)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The last `MAX_COMPARED` of the items that `countWhile` counts. */
export function lastWhile<Item>(items: readonly Item[], test: (item: Item) => boolean): Item[] {
  const end = countWhile(items, test);
  return items.slice(Math.max(0, end - MAX_COMPARED), end);
}

/** The value of a key, which is made and stored if the map has none. */
export function getOrAdd<Key, Value>(map: Map<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as Value;
}
