import { excerpt } from '../../text/text.js';
import { racedPaths } from './changes.js';
import type { TurnChanges } from './judge-turns.js';

const MAX_RACED = 5;

export const NOT_WATCHED =
  'the disk was not watched (see acp-tap --tap-files), so these are only the edits that the agent reported';

/** Why the list may lack a change. */
export function caveatsOf(work: TurnChanges): string[] {
  if (!work.disk) return [NOT_WATCHED];
  const raced = racedPaths(work);
  const names = raced.slice(0, MAX_RACED).map((path) => excerpt(path));
  if (raced.length > MAX_RACED) names.push(`${raced.length - MAX_RACED} more`);
  return [
    ...work.disk.gaps.map(({ reason }) => `cannot tell what changed: ${reason}`),
    ...(raced.length > 0
      ? [`cannot tell whether these changed during the turn, since a scan raced with it: ${names.join(', ')}`]
      : []),
  ];
}
