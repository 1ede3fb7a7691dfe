import { existsSync, readdirSync, readlinkSync } from 'node:fs';
import { attempt } from '../text/errors.js';

const FOLDER = '/proc/self/fd';

/**
 * The rest of a child's `stdio` after its three streams: each descriptor that our host gave us, under its own number.
 * Node would keep them from the child. It must be called before we open anything, and finds none without /proc.
 */
export function extraDescriptors(): (number | 'ignore')[] {
  const targets: (string | undefined)[] = [];
  // The descriptor that listed the folder is closed by now. Asking first is quicker than an exception.
  for (const fd of (attempt(() => readdirSync(FOLDER)) ?? []).map(Number))
    if (fd > 2 && existsSync(`${FOLDER}/${fd}`)) targets[fd] = attempt(() => readlinkSync(`${FOLDER}/${fd}`));
  // Node's own are those of its event loops, among them pipes of which it holds both ends.
  const isNodesOwn = (target: string): boolean =>
    target.startsWith('anon_inode:') ||
    (target.startsWith('pipe:') && targets.indexOf(target) !== targets.lastIndexOf(target));
  const stdio = Array.from(targets, (target, fd) => (target === undefined || isNodesOwn(target) ? 'ignore' : fd));
  return stdio.slice(3, stdio.findLastIndex((entry) => entry !== 'ignore') + 1);
}
