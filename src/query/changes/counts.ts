import type { Replacement } from '../../model/agents/edit-input.js';

/** How many more of each thing there are afterwards. No count is zero. */
export type Counts = Map<string, number>;

/** Counts what `split` finds in the new texts, less what it finds in the old ones. */
export function netCounts(changes: Replacement[], split: (text: string) => string[]): Counts {
  const counts: Counts = new Map();
  for (const { after } of changes) for (const one of split(after)) addCount(counts, one, 1);
  for (const { before } of changes) for (const one of split(before)) addCount(counts, one, -1);
  return counts;
}

export function addCount(counts: Counts, key: string, more: number): void {
  const sum = (counts.get(key) ?? 0) + more;
  if (sum === 0) counts.delete(key);
  else counts.set(key, sum);
}
