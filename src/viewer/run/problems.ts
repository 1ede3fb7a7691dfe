// The problems of a list, the gravest first: errors of the checks, then their warnings, then what failed.
import type { Finding } from '../../query/check/findings.js';
import { countWhile } from '../../text/lists.js';
import type { Query } from '../api.js';
import type { Item } from './items.js';
import type { Snapshot } from './snapshot.js';

type Listed = Pick<Item, 'id' | 'findings' | 'hasFailed'>;

/**
 * The items that are problems. Only the first of each warning about the traffic counts, since its hundreds of repeats
 * would bury a failed call.
 */
export function problemItems(list: Listed[]): string[] {
  const seen = new Set<string>();
  const isNew = ({ rule, topic, call }: Finding): boolean =>
    call !== null || seen.size < seen.add(`${rule} ${topic}`).size;
  const problems = [
    ...list.filter(({ findings }) => findings?.some(({ level }) => level === 'error')),
    ...list.filter(({ findings }) => findings?.filter((one) => one.level === 'warning' && isNew(one)).length),
    ...list.filter(({ hasFailed }) => hasFailed),
  ];
  return [...new Set(problems.map(({ id }) => id))];
}

/** `listed` has the numbers of the frames in order. Undefined stands for all. */
export function problemFrames({ items }: Snapshot, listed: number[] | undefined): string[] {
  const isListed = ({ frame }: Item): boolean =>
    listed ? listed[countWhile(listed, (one) => one < frame)] === frame : frame > 0;
  const failed = items.timeline.filter(({ hasFailed }) => hasFailed);
  return problemItems(
    [...items.findings, ...failed.map((item) => ({ ...item, findings: [] }))]
      .filter(isListed)
      .map(({ frame, findings, hasFailed }) => ({ id: `frame-${frame}`, findings, hasFailed })),
  );
}

/** Steps to the next or previous problem. After the last comes the first again. */
export function stepAmong(ids: string[], { select, by }: Pick<Query<'problem'>, 'select' | 'by'>): string | null {
  const index = ids.indexOf(select ?? '');
  return ids.at(index === -1 ? Math.min(by, 0) : (index + by) % ids.length) ?? null;
}
