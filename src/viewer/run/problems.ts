// The problems of a list, the gravest first: errors of the checks, then their warnings, then what failed.
import { countWhile } from '../../text/lists.js';
import type { Item } from './items.js';
import type { Snapshot } from './snapshot.js';

export function problemItems(list: Item[]): string[] {
  const found = (wanted: string): Item[] => list.filter((item) => item.findings?.some(({ level }) => level === wanted));
  const problems = [...found('error'), ...found('warning'), ...list.filter((item) => item.hasFailed)];
  return [...new Set(problems.map(({ id }) => id))];
}

/** `listed` has the numbers of the frames in order. Undefined stands for all. */
export function problemFrames({ items }: Snapshot, listed: number[] | undefined): string[] {
  const found = (wanted: string): number[] =>
    items.findings.flatMap(({ findings, frame }) => (findings?.[0]?.level === wanted && frame > 0 ? frame : []));
  const failed = items.timeline.flatMap(({ hasFailed, frame }) => (hasFailed ? frame : []));
  const isListed = (frame: number): boolean => !listed || listed[countWhile(listed, (one) => one < frame)] === frame;
  return [...new Set([...found('error'), ...found('warning'), ...failed])]
    .filter(isListed)
    .map((frame) => `frame-${frame}`);
}
