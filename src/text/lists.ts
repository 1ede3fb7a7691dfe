/** Adds a value to the list of its key, unless that ends with it already. */
export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): Map<Key, Value[]> {
  const list = lists.get(key);
  if (!list) return lists.set(key, [value]);
  if (list.at(-1) !== value) list.push(value);
  return lists;
}

/** A search among neighbours looks only this far, which keeps its time linear. */
export const MAX_COMPARED = 64;
